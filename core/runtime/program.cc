#include "core/runtime/program.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/base/log.h"
#include "core/graph/weight.h"
#include "core/runtime/flow/core_step.h"
#include "tenon/sdk/strings.h"
#include "tenon/sdk/wiring.h"

namespace tenon::core {
namespace {

struct Compiled {
  std::unique_ptr<Step> step;
  std::vector<sdk::ValueId> inputs;
  std::vector<sdk::ValueId> outputs;
};

// Returns the partitions once every one of them is in `compiled`.
std::vector<Partition> CompileAll(Context& context, const sdk::Graph& graph,
                                  std::span<Provider* const> candidates, Placement& placement,
                                  std::map<Partition, Compiled>& compiled) {
  const sdk::Wiring wiring(graph);
  while (true) {
    placement.RequireComplete();
    std::vector<Partition> partitions = FormPartitions(graph, placement.assignments());
    // Provider by provider, because a refusal reshapes the partitions of the later ones.
    bool was_refused = false;
    for (int index = 0; index < std::ssize(candidates) && !was_refused; ++index) {
      for (const Partition& partition : partitions) {
        if (partition.provider != index || compiled.contains(partition)) continue;
        sdk::Subgraph part = sdk::Extract(graph, wiring, partition.nodes);
        try {
          compiled.emplace(
              partition,
              Compiled{CompileStep(context, std::move(part.graph), candidates.subspan(index)),
                       std::move(part.parent_inputs), std::move(part.parent_outputs)});
        } catch (const sdk::Error& error) {
          const bool is_refusal =
              error.code() == TENON_UNSUPPORTED || error.code() == TENON_OUT_OF_MEMORY;
          if (!is_refusal || index + 1 == std::ssize(candidates)) throw;
          Log(TENON_LOG_WARNING, "the provider '", candidates[index]->name(), "' did not compile ",
              partition.nodes.size(), " nodes: ", error.what());
          placement.Refuse(context, partition, error.what());
          was_refused = true;
        }
      }
    }
    if (!was_refused) return partitions;
  }
}

Tensor Pinned(Context& context, const sdk::Weight& weight) {
  Tensor tensor{weight.type(), weight.shape(), Weight::From(weight).Pin(context)};
  if (tensor.type != TENON_STRING) return tensor;
  const std::vector<tenon_string> strings =
      sdk::UnpackStrings(tensor.data, sdk::ElementCount(tensor.shape));
  tensor.data = strings.data();
  return Download(tensor);
}

Compiled CompileInCore(Context& context, const sdk::Node& node, const Scope& scope) {
  Compiled compiled{MakeCoreStep(context, node, scope), node.inputs, node.outputs};
  std::erase(compiled.inputs, sdk::kNoValue);
  std::erase(compiled.outputs, sdk::kNoValue);
  return compiled;
}

}  // namespace

Program::Program(Context& context, const sdk::Graph& graph, const Scope& scope,
                 Placement& placement, std::span<const sdk::Weight> defaults) {
  std::map<Partition, Compiled> compiled;
  partitions_ = CompileAll(context, graph, scope.candidates, placement, compiled);

  std::unordered_map<sdk::ValueId, Slot> slot_of;
  const auto slots_of = [&](const std::vector<sdk::ValueId>& values) {
    std::vector<Slot> slots;
    for (const sdk::ValueId id : values) {
      const auto [entry, is_new] = slot_of.try_emplace(id, slots_.size());
      const sdk::Value& value = graph.values[id];
      if (is_new) slots_.emplace_back(value.type.element_type, false, value.constant);
      slots.push_back(entry->second);
    }
    return slots;
  };
  slots_of(graph.inputs);
  for (Slot slot = 0; slot < defaults.size(); ++slot) slots_[slot].constant = defaults[slot];
  output_slots_ = slots_of(graph.outputs);
  for (const Slot slot : output_slots_) slots_[slot].is_model_output = true;

  std::unordered_map<Slot, size_t> last_step;
  for (const Partition& partition : partitions_) {
    const bool is_core = partition.provider == kCore;
    Compiled part = is_core ? CompileInCore(context, graph.nodes[partition.nodes[0]], scope)
                            : std::move(compiled.at(partition));
    const WiredStep& wired = steps_.emplace_back(
        std::move(part.step), is_core ? nullptr : scope.candidates[partition.provider]->device(),
        slots_of(part.inputs), slots_of(part.outputs));
    for (size_t i = 0; i < wired.inputs.size(); ++i) {
      last_step[wired.inputs[i]] = steps_.size() - 1;
      slots_[wired.inputs[i]].readers.push_back(wired.step->ReadsOnHost(i) ? nullptr
                                                                           : wired.device);
    }
  }
  for (SlotInfo& slot : slots_) {
    if (slot.constant) slot.pinned = Pinned(context, slot.constant);
  }
  for (const auto& [slot, step] : last_step) {
    if (!slots_[slot].is_model_output) steps_[step].last_uses.push_back(slot);
  }
}

const Device* Program::DeviceOfInput(size_t index) const {
  return slots_[index].readers.empty() ? nullptr : slots_[index].readers.front();
}

void Program::SendAhead(RunTensors& tensors, Slot slot) const {
  const std::vector<const Device*>& readers = slots_[slot].readers;
  for (const Device* reader : readers) {
    if (Device::AreSame(reader, tensors[slot].device) || tensors[slot].items) continue;
    tensors.Send(slot, nullptr);
    // A single reader takes it from the host itself, along with its other work.
    if (reader != nullptr && std::ranges::count(readers, reader) > 1) tensors.Send(slot, reader);
  }
}

RunList<Tensor> Program::Run(Context& context, const Allocators& allocators,
                             std::span<const Tensor* const> inputs,
                             std::span<const Request> requests) const {
  RunTensors tensors(allocators, slots_.size());
  for (Slot slot = 0; slot < slots_.size(); ++slot) {
    const SlotInfo& info = slots_[slot];
    const Tensor* feed = slot < inputs.size() ? inputs[slot] : nullptr;
    if (feed == nullptr && !info.constant) continue;
    tensors[slot] = (feed != nullptr ? *feed : info.pinned).Shared();
    SendAhead(tensors, slot);
  }
  RunList<Slot> kept;
  RunList<std::pair<Slot, Slot>> donors;  // After the output that each goes to.
  for (const Request& request : requests) {
    if (request.donor) donors.emplace_back(output_slots_[request.index], *request.donor);
    if (request.stays_on_device) kept.push_back(output_slots_[request.index]);
  }

  RunList<const Tensor*> step_inputs;
  RunList<OutputSlot> step_outputs;
  for (const WiredStep& step : steps_) {
    sdk::Context(&context).ThrowIfCancelled();
    const Device* const device = step.device;
    step_inputs.clear();
    step_outputs.clear();
    for (const Slot slot : step.inputs) {
      const bool is_on_host = device == nullptr || step.step->ReadsOnHost(step_inputs.size());
      step_inputs.push_back(&tensors.Read(slot, is_on_host ? nullptr : device));
    }
    for (const Slot slot : step.outputs) {
      const SlotInfo& info = slots_[slot];
      const bool is_kept = std::ranges::count(kept, slot) != 0;
      const bool stays =
          device != nullptr && (is_kept || std::ranges::count(info.readers, device) != 0);
      step_outputs.push_back(
          {&tensors[slot], info.type, stays ? is_kept : info.is_model_output, stays});
      const auto* const donor = std::ranges::find(donors, slot, &std::pair<Slot, Slot>::first);
      if (donor != donors.end() && device == nullptr &&
          std::ranges::count(step.last_uses, donor->second) != 0)
        step_outputs.back().donor = inputs[donor->second];
    }
    step.step->Run(context, allocators, step_inputs, step_outputs);
    for (const Slot slot : step.last_uses) tensors.Free(slot);
    for (const Slot slot : step.outputs) SendAhead(tensors, slot);
  }

  RunList<Tensor> results;
  results.reserve(requests.size());
  for (const Request& request : requests) {
    const Slot slot = output_slots_[request.index];
    Tensor& tensor = tensors[slot];
    if (tensor.device != nullptr ? request.stays_on_device
                                 : request.donor && tensor.data == inputs[*request.donor]->data) {
      results.push_back(tensor.Shared());
    } else if (tensor.device == nullptr && tensor.detached.use_count() == 1) {
      // After its memory has gone to one result, a tensor is borrowed like any other.
      results.push_back(tensor.Shared());
      tensor.detached.reset();
    } else {
      results.push_back(DetachedCopy(allocators, tensors.Read(slot, nullptr)));
    }
  }
  return results;
}

}  // namespace tenon::core
