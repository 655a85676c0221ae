#ifndef TENON_CORE_BASE_BYTES_H_
#define TENON_CORE_BASE_BYTES_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "tenon/sdk/thread_pool.h"

namespace tenon::core {

inline constexpr size_t kAlignment = 64;
inline constexpr size_t kHugePage = size_t{2} << 20;

// Read-only bytes, with whatever keeps them alive.
struct Bytes {
  std::shared_ptr<const void> owner;
  std::string_view view;

  const void* data() const { return view.data(); }
  size_t size() const { return view.size(); }
  Bytes Part(size_t offset, size_t size) const { return {owner, view.substr(offset, size)}; }
  bool IsAligned(size_t alignment) const {
    return reinterpret_cast<uintptr_t>(data()) % alignment == 0;
  }
};

// Uninitialised memory. Large blocks ask for huge pages, which fault and translate faster.
std::shared_ptr<void> AllocateMemory(size_t size, size_t alignment = kAlignment);

// Zeros. A large block comes straight from the system and goes straight back, so that buffers which
// are used once do not linger in the heap.
std::shared_ptr<void> AllocateZeroed(size_t size);

// Uninitialised memory that is about to be used, all of it and many times.
std::shared_ptr<void> AllocateResident(size_t size, const sdk::ThreadPool& pool);

inline Bytes OwnedBytes(const std::shared_ptr<void>& memory, size_t size) {
  return {memory, {static_cast<const char*>(memory.get()), size}};
}

Bytes CopyBytes(std::string_view source, size_t alignment = kAlignment);

template <class T>
std::string_view BytesOf(const T& object) {
  static_assert(std::has_unique_object_representations_v<T>);
  return {reinterpret_cast<const char*>(&object), sizeof(object)};
}

}  // namespace tenon::core

#endif  // TENON_CORE_BASE_BYTES_H_
