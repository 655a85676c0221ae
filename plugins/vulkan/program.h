#ifndef TENON_PLUGINS_VULKAN_PROGRAM_H_
#define TENON_PLUGINS_VULKAN_PROGRAM_H_

#include <list>

#include "plugins/vulkan/commands.h"
#include "plugins/vulkan/machine.h"
#include "plugins/vulkan/schedule.h"

namespace tenon::vulkan {

// A stage for one set of input shapes. A run of it is one submit of a command buffer that is
// recorded once, and that also moves whichever inputs and outputs are in the host's memory. Any
// number of threads may run it.
class Program {
 public:
  // Throws if it is beyond the device's limits.
  Program(const Machine& machine, sdk::Plan plan, std::vector<Dispatch> dispatches);

  const std::vector<sdk::TensorInfo>& outputs() const { return plan_.outputs; }
  const std::vector<Dispatch>& dispatches() const { return dispatches_; }
  void Run(const sdk::Frame& frame);

 private:
  // The workspace holds [parameters, literals, inputs, fault, outputs, arena]. The staging buffer
  // mirrors it up to the arena, so a run takes one copy each way, and both cover the fault.
  struct Offsets {
    std::vector<size_t> inputs;
    size_t fault;
    std::vector<size_t> outputs;
    size_t arena;
  };
  // All that the commands depend on. Addresses are in the parameters, which each run sends anew.
  struct Binding {
    bool operator==(const Binding&) const = default;
    uint64_t workspace;
    uint64_t staging;
    size_t fault;
    size_t arena;
    bool is_timed;
  };

  Offsets LayOut(const sdk::Frame& frame) const;
  void WriteParameters(const sdk::Frame& frame, const Offsets& offsets, const Buffer& workspace,
                       std::byte* staging) const;
  std::shared_ptr<const Commands> CommandsFor(const Binding& binding, const Buffer& workspace,
                                              const Buffer& staging);
  void ThrowIfFaulty(const Fault& fault) const;

  const Machine& machine_;
  sdk::Plan plan_;
  std::vector<Dispatch> dispatches_;
  std::vector<std::byte> preamble_;  // The parameters, without addresses, and the literals.
  std::vector<size_t> params_at_;
  std::mutex mutex_;
  // A run has its buffers to itself, and so the commands that name them. The latest comes first.
  std::list<std::pair<Binding, std::shared_ptr<const Commands>>> recordings_;
};

}  // namespace tenon::vulkan

#endif  // TENON_PLUGINS_VULKAN_PROGRAM_H_
