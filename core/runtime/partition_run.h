#ifndef TENON_CORE_RUNTIME_PARTITION_RUN_H_
#define TENON_CORE_RUNTIME_PARTITION_RUN_H_

#include <memory>
#include <span>
#include <vector>

#include "core/providers/provider.h"
#include "core/runtime/tensor.h"
#include "tenon/sdk/executable.h"

namespace tenon::core {

struct OutputSlot {
  Tensor* tensor;
  sdk::ElementType type;  // As the graph has it, if it is known.
  bool leaves_session;
  bool stays_on_device = false;
  const Tensor* donor = nullptr;  // An input on the host that it may overwrite.
};

// Runs one executable, and checks that it produced each output once and of the right type.
void RunPartition(Context& context, const Executable& executable, const Allocators& allocators,
                  std::span<const tenon_tensor> inputs, std::span<const OutputSlot> outputs);

}  // namespace tenon::core

#endif  // TENON_CORE_RUNTIME_PARTITION_RUN_H_
