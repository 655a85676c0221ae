// A driver that runs dispatches one by one would hide a missing barrier, and the validation layers
// do not follow addresses.
#include "plugins/vulkan/schedule.h"

#include <gtest/gtest.h>

namespace tenon::vulkan {
namespace {

using enum sdk::BufferPlace::Kind;

enum : uint8_t { kX, kA, kB, kOverA, kY, kZ };
constexpr sdk::BufferPlace kPlaces[] = {
    {.kind = kInput},
    {.kind = kArena, .position = 0, .byte_count = 64},
    {.kind = kArena, .position = 64, .byte_count = 64},
    {.kind = kArena, .position = 60, .byte_count = 4},
    {.kind = kOutput, .position = 0},
    {.kind = kOutput, .position = 1},
};

// Each is a buffer that it writes and one that it reads. Gives `waits` of those that remain.
std::vector<bool> Waits(std::initializer_list<std::pair<sdk::BufferId, sdk::BufferId>> copies) {
  std::vector<Dispatch> dispatches;
  for (const auto& [to, from] : copies)
    dispatches.push_back({.accesses = {{0, {to}, true}, {0, {from}, false}}});
  Schedule(dispatches, kPlaces);
  std::vector<bool> waits(dispatches.size());
  for (size_t i = 0; i < waits.size(); ++i) waits[i] = dispatches[i].waits;
  return waits;
}

TEST(Schedule, IndependentDispatchesOverlapAndReadersWait) {
  EXPECT_EQ(Waits({{kA, kX}, {kB, kX}, {kY, kA}, {kZ, kB}}),
            (std::vector{false, false, true, false}));
}

TEST(Schedule, ReusedMemoryWaitsForItsLastReader) {
  EXPECT_EQ(Waits({{kA, kX}, {kY, kA}, {kOverA, kX}, {kZ, kOverA}}),
            (std::vector{false, true, true, true}));
}

TEST(Schedule, AnOutputIsOrderedLikeAnyBuffer) {
  EXPECT_EQ(Waits({{kY, kX}, {kZ, kY}}), (std::vector{false, true}));
  EXPECT_EQ(Waits({{kY, kX}, {kY, kX}}), (std::vector{false, true}));
}

TEST(Schedule, DropsWhatNoOutputNeeds) {
  EXPECT_EQ(Waits({{kA, kX}, {kB, kA}, {kY, kX}}), (std::vector{false}));
}

}  // namespace
}  // namespace tenon::vulkan
