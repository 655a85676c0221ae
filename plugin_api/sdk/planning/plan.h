// A stage laid out for one set of input shapes: a list of steps over buffers with fixed places.

#ifndef TENON_SDK_PLANNING_PLAN_H_
#define TENON_SDK_PLANNING_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "tenon/sdk/executable.h"
#include "tenon/sdk/graph.h"
#include "tenon/sdk/profiler.h"
#include "tenon/sdk/tensor_info.h"
#include "tenon/sdk/thread_pool.h"

namespace tenon::sdk {

using BufferId = int32_t;
inline constexpr BufferId kNoBuffer = -1;

// An address that only a run can resolve, since runs share a plan but not their memory.
template <class T>
struct Ref {
  BufferId buffer = kNoBuffer;
  int64_t byte_offset = 0;
};

struct BufferPlace {
  enum class Kind : uint8_t { kArena, kInput, kOutput, kFixed, kLiteral };

  Kind kind = Kind::kArena;
  size_t position = 0;  // An offset in the arena, or the index of an input or output.
  const void* fixed = nullptr;
  size_t byte_count = 0;
};

// The memory of one run.
struct Frame {
  // An unset Ref gives null.
  template <class T>
  T* operator[](Ref<T> ref) const {
    if (ref.buffer == kNoBuffer) return nullptr;
    return reinterpret_cast<T*>(Start(places[ref.buffer]) + ref.byte_offset);
  }

  std::byte* Start(const BufferPlace& place) const {
    using enum BufferPlace::Kind;
    if (place.kind == kArena) return static_cast<std::byte*>(arena) + place.position;
    const void* data = place.kind == kInput    ? inputs[place.position].data
                       : place.kind == kOutput ? outputs[place.position].data
                                               : place.fixed;
    return static_cast<std::byte*>(const_cast<void*>(data));
  }

  const Run& run;
  const Profiler& profiler;
  const ThreadPool& pool;
  std::span<const BufferPlace> places;
  std::span<const tenon_tensor> inputs;
  std::span<const tenon_tensor> outputs;
  void* arena;
  // Gives the memory of a late output of the stage.
  const std::function<void*(size_t output, TensorInfo info)>& allocate_late;
};

struct Step {
  const Node* node;  // Null for a step that reports its own times and errors.
  std::function<void(const Frame&)> run;
};

struct Plan {
  std::vector<Step> steps;
  std::vector<BufferPlace> places;
  size_t arena_size = 0;
  std::vector<TensorInfo> outputs;               // A late one has no type.
  std::map<size_t, size_t> reusable;             // By output, an input whose memory it may take.
  std::vector<std::vector<std::byte>> literals;  // What the places of that kind point to.
};

}  // namespace tenon::sdk

#endif  // TENON_SDK_PLANNING_PLAN_H_
