#ifndef TENON_CORE_RUNTIME_PROGRAM_H_
#define TENON_CORE_RUNTIME_PROGRAM_H_

#include <memory>
#include <span>
#include <vector>

#include "core/graph/model.h"
#include "core/partition/placement.h"
#include "core/runtime/partition_run.h"

namespace tenon::core {

// A model's compiled partitions, in the order in which they run. Any number of threads may run it.
class Program {
 public:
  // Compiles each partition. One that its provider refuses goes back to `placement`.
  Program(Context& context, const Model& model, std::span<Provider* const> candidates,
          Placement& placement);

  const std::vector<Partition>& partitions() const { return partitions_; }

  // `inputs` has one entry per input of the model, null for a default. The results share memory
  // with nothing: not an input, a constant, or each other.
  std::vector<Tensor> Run(Context& context, const Allocators& allocators,
                          std::span<const tenon_tensor* const> inputs,
                          std::span<const size_t> output_indices) const;

 private:
  // An index into the tensors of a run, which are only the values that cross a boundary.
  using Slot = size_t;

  struct SlotInfo {
    sdk::ElementType type;
    bool is_model_output = false;
    sdk::Weight constant;  // For a default or a constant output.
    const void* pinned = nullptr;
  };

  struct Step {
    std::unique_ptr<Executable> executable;
    std::vector<Slot> inputs;
    std::vector<Slot> outputs;
    std::vector<Slot> last_uses;  // Free once this step has run.
  };

  std::vector<Partition> partitions_;
  std::vector<SlotInfo> slots_;  // The model's inputs come first.
  std::vector<Slot> output_slots_;
  std::vector<Step> steps_;
};

}  // namespace tenon::core

#endif  // TENON_CORE_RUNTIME_PROGRAM_H_
