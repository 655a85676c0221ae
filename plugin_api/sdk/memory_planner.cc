#include "tenon/sdk/memory_planner.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "tenon/sdk/error.h"

namespace tenon::sdk {
namespace {

// A best-fit allocator of offsets. Its top grows and shrinks like a stack.
class Arena {
 public:
  size_t Allocate(size_t size) {
    const auto fit = gaps_by_size_.lower_bound({size, 0});
    if (fit == gaps_by_size_.end()) {
      const size_t offset = top_;
      if (__builtin_add_overflow(top_, size, &top_)) throw std::bad_alloc();
      peak_ = std::max(peak_, top_);
      return offset;
    }
    const auto [gap_size, offset] = *fit;
    RemoveGap(gaps_.find(offset));
    if (gap_size > size) AddGap(offset + size, gap_size - size);
    return offset;
  }

  void Free(size_t offset, size_t size) {
    if (const auto next = gaps_.find(offset + size); next != gaps_.end()) size += RemoveGap(next);
    if (auto before = gaps_.lower_bound(offset); before != gaps_.begin()) {
      --before;
      if (before->first + before->second == offset) {
        offset = before->first;
        size += RemoveGap(before);
      }
    }
    if (offset + size == top_) {
      top_ = offset;
    } else {
      AddGap(offset, size);
    }
  }

  size_t peak() const { return peak_; }

 private:
  void AddGap(size_t offset, size_t size) {
    gaps_.emplace(offset, size);
    gaps_by_size_.emplace(size, offset);
  }

  size_t RemoveGap(std::map<size_t, size_t>::iterator gap) {
    const auto [offset, size] = *gap;
    gaps_by_size_.erase({size, offset});
    gaps_.erase(gap);
    return size;
  }

  std::map<size_t, size_t> gaps_;
  std::set<std::pair<size_t, size_t>> gaps_by_size_;
  size_t top_ = 0;
  size_t peak_ = 0;
};

}  // namespace

MemoryPlan PlanMemory(std::span<const BufferLife> buffers, size_t alignment) {
  // Within a step, allocations sort before frees.
  std::vector<std::tuple<size_t, bool, size_t>> events;
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (buffers[i].byte_count == 0) continue;
    events.emplace_back(buffers[i].first, false, i);
    events.emplace_back(buffers[i].last, true, i);
  }
  std::sort(events.begin(), events.end());

  Arena arena;
  std::vector<size_t> offsets(buffers.size());
  for (const auto& [step, is_free, i] : events) {
    const size_t size = (buffers[i].byte_count + alignment - 1) / alignment * alignment;
    if (is_free) {
      arena.Free(offsets[i], size);
    } else {
      offsets[i] = arena.Allocate(size);
    }
  }
  return {std::move(offsets), arena.peak()};
}

}  // namespace tenon::sdk
