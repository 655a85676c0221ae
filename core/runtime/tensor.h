#ifndef TENON_CORE_RUNTIME_TENSOR_H_
#define TENON_CORE_RUNTIME_TENSOR_H_

#include <memory>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "core/runtime/allocator.h"
#include "tenon/sdk/shape.h"

namespace tenon::core {

// These two keep steady runs off the heap.
template <class T>
using RunList = absl::InlinedVector<T, 64>;

struct RunShape : absl::InlinedVector<int64_t, 6> {
  using InlinedVector::InlinedVector;
  // NOLINTNEXTLINE(google-explicit-constructor)
  RunShape(const sdk::Shape& shape) : InlinedVector(shape.begin(), shape.end()) {}
};

struct Tensor;
// They never change, and own their memory, which is the host's.
using Items = std::vector<std::shared_ptr<const Tensor>>;

// A tensor during a run. It has at most one of the two owners; without one, it is borrowed.
//
// It also stands for a container: a sequence of items, a map whose two items are its keys and its
// values, or an empty optional. A full optional is just its content.
struct Tensor {
  static Tensor Container(tenon_type_kind kind, Items items) {
    return {.kind = kind, .items = std::make_shared<const Items>(std::move(items))};
  }

  // The same memory, without any claim on a block.
  Tensor Shared() const { return {type, shape, data, device, detached, {}, kind, items}; }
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
  RunShape shape;
  const void* data = nullptr;
  const Device* device = nullptr;  // Null for the host. The memory keeps it alive.
  std::shared_ptr<void> detached;
  Allocator::Block block;
  tenon_type_kind kind = TENON_KIND_TENSOR;
  std::shared_ptr<const Items> items;
};

}  // namespace tenon::core

#endif  // TENON_CORE_RUNTIME_TENSOR_H_
