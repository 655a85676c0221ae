#ifndef TENON_CORE_RUNTIME_TENSOR_H_
#define TENON_CORE_RUNTIME_TENSOR_H_

#include <memory>
#include <string_view>

#include "core/runtime/allocator.h"
#include "tenon/sdk/shape.h"

namespace tenon::core {

// A tensor during a run. It has at most one of the two owners; without one, it is borrowed.
struct Tensor {
  tenon_tensor Abi() const {
    return {
        TENON_TENSOR_SIZE, type,         device != nullptr ? TENON_DEVICE_OWN : TENON_DEVICE_HOST,
        shape.size(),      shape.data(), data};
  }
  size_t ByteCount() const { return sdk::ByteCount(type, shape); }
  // Only on the host.
  std::string_view View() const { return {static_cast<const char*>(data), ByteCount()}; }

  // Both give it memory, and return that. Detached memory is for the application to keep.
  void* AllocateDetached(const Allocator& allocator) {
    detached = allocator.AllocateDetached(ByteCount());
    data = detached.get();
    return detached.get();
  }
  void* AllocateBlock(Allocator& allocator) {
    block = allocator.Allocate(ByteCount());
    data = block.data();
    return block.data();
  }

  sdk::ElementType type = TENON_UNDEFINED;
  sdk::Shape shape;
  const void* data = nullptr;
  const Device* device = nullptr;  // Null for the host. The memory keeps it alive.
  std::shared_ptr<void> detached;
  Allocator::Block block;
};

}  // namespace tenon::core

#endif  // TENON_CORE_RUNTIME_TENSOR_H_
