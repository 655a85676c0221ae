#ifndef TENON_SDK_MEMORY_PLANNER_H_
#define TENON_SDK_MEMORY_PLANNER_H_

#include <cstddef>
#include <span>
#include <vector>

namespace tenon::sdk {

// A buffer that is live from step `first` through step `last`.
struct BufferLife {
  size_t byte_count = 0;
  size_t first = 0;
  size_t last = 0;
};

struct MemoryPlan {
  std::vector<size_t> offsets;
  size_t byte_count = 0;
};

// Places buffers in one arena so that no two that are live at the same step overlap.
MemoryPlan PlanMemory(std::span<const BufferLife> buffers, size_t alignment);

}  // namespace tenon::sdk

#endif  // TENON_SDK_MEMORY_PLANNER_H_
