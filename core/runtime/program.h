#ifndef TENON_CORE_RUNTIME_PROGRAM_H_
#define TENON_CORE_RUNTIME_PROGRAM_H_

#include <memory>
#include <span>
#include <vector>

#include "core/graph/model.h"
#include "core/partition/placement.h"
#include "core/runtime/partition_run.h"
#include "core/runtime/run_tensors.h"
#include "core/runtime/signature.h"
#include "core/runtime/step.h"

namespace tenon::core {

// An output that the application wants.
struct Request {
  size_t index;
  bool stays_on_device = false;  // If it is made on one.
  std::optional<size_t> donor;   // The input whose memory it may take, which overlaps no other.
};

// A model's compiled partitions, in the order in which they run. Any number of threads may run it.
class Program {
 public:
  // Compiles each partition. One that its provider refuses goes back to `placement`.
  // `defaults` are for the first inputs.
  Program(Context& context, const sdk::Graph& graph, const Scope& scope, Placement& placement,
          std::span<const sdk::Weight> defaults = {});

  const std::vector<Partition>& partitions() const { return partitions_; }

  // `inputs` has one entry per input of the model, null for a default. Results on the host share
  // memory with no constant, other result, or input but their donor. Those on a device never
  // change.
  RunList<Tensor> Run(Context& context, const Allocators& allocators,
                      std::span<const Tensor* const> inputs,
                      std::span<const Request> requests) const;

  // Why a partition's latest refused shapes went to another provider, or "".
  std::string Refusal(size_t partition) const {
    return partition < steps_.size() ? steps_[partition].step->Refusal() : "";
  }
  // Where an input is first read. Null is the host.
  const Device* DeviceOfInput(size_t index) const;

 private:
  // An index into the tensors of a run, which are only the values that cross a boundary.
  using Slot = size_t;

  struct SlotInfo {
    sdk::ElementType type;
    bool is_model_output = false;
    sdk::Weight constant;  // For a default or a constant output.
    Tensor pinned;
    std::vector<const Device*> readers;  // One per step that reads it.
  };

  struct WiredStep {
    std::unique_ptr<Step> step;
    const Device* device;
    std::vector<Slot> inputs;
    std::vector<Slot> outputs;
    std::vector<Slot> last_uses;  // Free once this step has run.
  };

  // Starts the copies that the readers of a new tensor will need.
  void SendAhead(RunTensors& tensors, Slot slot) const;

  std::vector<Partition> partitions_;
  std::vector<SlotInfo> slots_;  // The model's inputs come first.
  std::vector<Slot> output_slots_;
  std::vector<WiredStep> steps_;
};

}  // namespace tenon::core

#endif  // TENON_CORE_RUNTIME_PROGRAM_H_
