#include "plugins/vulkan/schedule.h"

#include <algorithm>

namespace tenon::vulkan {
namespace {

using Kind = sdk::BufferPlace::Kind;

void DropUnread(std::vector<Dispatch>& dispatches, std::span<const sdk::BufferPlace> places) {
  std::vector<bool> is_read(places.size());
  const auto is_wanted = [&](const Access& access) {
    return access.writes &&
           (is_read[access.ref.buffer] || places[access.ref.buffer].kind == Kind::kOutput);
  };
  std::vector<Dispatch> kept;
  for (size_t i = dispatches.size(); i-- > 0;) {
    if (std::ranges::none_of(dispatches[i].accesses, is_wanted)) continue;
    for (const Access& access : dispatches[i].accesses) {
      if (!access.writes) is_read[access.ref.buffer] = true;
    }
    kept.push_back(std::move(dispatches[i]));
  }
  std::ranges::reverse(kept);
  dispatches = std::move(kept);
}

// Buffers of the arena take over one another's bytes.
bool Overlap(const sdk::BufferPlace& a, const sdk::BufferPlace& b) {
  if (a.kind != b.kind) return false;
  if (a.kind != Kind::kArena) return a.position == b.position;
  return a.position < b.position + b.byte_count && b.position < a.position + a.byte_count;
}

}  // namespace

void Schedule(std::vector<Dispatch>& dispatches, std::span<const sdk::BufferPlace> places) {
  DropUnread(dispatches, places);
  constexpr size_t kMaxPending = 256;  // Keeps this linear.
  std::vector<Access> pending;
  const auto conflicts = [&](const Access& access) {
    return std::ranges::any_of(pending, [&](const Access& earlier) {
      return (access.writes || earlier.writes) &&
             Overlap(places[access.ref.buffer], places[earlier.ref.buffer]);
    });
  };
  for (Dispatch& dispatch : dispatches) {
    dispatch.waits =
        pending.size() > kMaxPending || std::ranges::any_of(dispatch.accesses, conflicts);
    if (dispatch.waits) pending.clear();
    pending.insert(pending.end(), dispatch.accesses.begin(), dispatch.accesses.end());
  }
}

}  // namespace tenon::vulkan
