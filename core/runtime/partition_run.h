#ifndef TENON_CORE_RUNTIME_PARTITION_RUN_H_
#define TENON_CORE_RUNTIME_PARTITION_RUN_H_

#include <memory>
#include <span>
#include <vector>

#include "core/providers/provider.h"
#include "core/runtime/allocator.h"
#include "tenon/sdk/executable.h"

namespace tenon::core {

// A tensor during a run. It has at most one of the two owners; without one, it is borrowed.
struct Tensor {
  tenon_tensor Abi() const {
    return {TENON_TENSOR_SIZE, type, TENON_DEVICE_HOST, shape.size(), shape.data(), data};
  }
  size_t ByteCount() const { return sdk::ByteCount(type, shape); }
  std::string_view View() const { return {static_cast<const char*>(data), ByteCount()}; }

  sdk::ElementType type = TENON_UNDEFINED;
  sdk::Shape shape;
  const void* data = nullptr;
  std::shared_ptr<void> detached;
  Allocator::Block block;
};

struct OutputSlot {
  Tensor* tensor;
  sdk::ElementType type;  // As the graph has it, if it is known.
  bool leaves_session;
};

// Runs one executable, and checks that it produced each output once and of the right type.
void RunPartition(Context& context, const Executable& executable, const Allocators& allocators,
                  std::span<const tenon_tensor> inputs, std::span<const OutputSlot> outputs);

}  // namespace tenon::core

#endif  // TENON_CORE_RUNTIME_PARTITION_RUN_H_
