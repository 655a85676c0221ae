#include "tenon/sdk/memory_planner.h"

#include <gtest/gtest.h>

#include <random>

namespace tenon::sdk {
namespace {

TEST(MemoryPlanner, AChainNeedsTwoBuffers) {
  std::vector<BufferLife> chain(100);
  for (size_t step = 0; step < chain.size(); ++step) chain[step] = {1000, step, step + 1};
  EXPECT_EQ(PlanMemory(chain, 64).byte_count, 2048);
}

TEST(MemoryPlanner, LiveBuffersNeverOverlap) {
  std::mt19937 random(1);
  std::vector<BufferLife> buffers(500);
  for (BufferLife& buffer : buffers) {
    const size_t first = random() % 200;
    buffer = {1 + random() % 5000, first, first + random() % 20};
  }
  const MemoryPlan plan = PlanMemory(buffers, 64);
  for (size_t a = 0; a < buffers.size(); ++a) {
    ASSERT_EQ(plan.offsets[a] % 64, 0);
    ASSERT_LE(plan.offsets[a] + buffers[a].byte_count, plan.byte_count);
    for (size_t b = 0; b < a; ++b) {
      const bool are_live_together =
          buffers[a].first <= buffers[b].last && buffers[b].first <= buffers[a].last;
      const bool overlap = plan.offsets[a] < plan.offsets[b] + buffers[b].byte_count &&
                           plan.offsets[b] < plan.offsets[a] + buffers[a].byte_count;
      ASSERT_FALSE(are_live_together && overlap) << a << " and " << b;
    }
  }
}

}  // namespace
}  // namespace tenon::sdk
