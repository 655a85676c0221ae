#include "plugins/cpu/executable.h"

#include <deque>
#include <unordered_map>

#include "plugins/cpu/lowering.h"
#include "tenon/sdk/plan_cache.h"

namespace tenon::cpu {
namespace {

constexpr size_t kPlansPerStage = 64;

// A stage, with its boundary as indices into the run's tensors. The subgraph's inputs come first
// there, then its outputs, then whatever else passes between stages.
struct PlannedStage {
  explicit PlannedStage(sdk::Stage source) : stage(std::move(source)) {}

  sdk::Stage stage;
  std::vector<size_t> input_slots;
  std::vector<size_t> output_slots;
  sdk::PlanCache<Plan> plans{kPlansPerStage};
};

class Executable final : public sdk::Executable {
 public:
  Executable(const sdk::Context& context, const Machine& machine, const sdk::WeightCache& cache,
             sdk::Graph graph)
      : machine_(machine),
        constants_(context, machine, cache, graph),
        input_count_(graph.inputs.size()),
        output_count_(graph.outputs.size()) {
    std::unordered_map<sdk::ValueId, size_t> slots;
    const auto slots_of = [&](const std::vector<sdk::ValueId>& values) {
      std::vector<size_t> result;
      result.reserve(values.size());
      for (const sdk::ValueId value : values) {
        result.push_back(slots.try_emplace(value, slots.size()).first->second);
      }
      return result;
    };
    slots_of(graph.inputs);
    slots_of(graph.outputs);
    for (sdk::Stage& stage : sdk::Stage::Split(context, std::move(graph))) {
      PlannedStage& planned = stages_.emplace_back(std::move(stage));
      planned.input_slots = slots_of(planned.stage.subgraph().parent_inputs);
      planned.output_slots = slots_of(planned.stage.subgraph().parent_outputs);
    }
    slot_count_ = slots.size();
  }

  void Execute(const sdk::Context& context, const sdk::Run& run) override {
    const sdk::Profiler profiler(machine_.profiling, context);
    std::vector<tenon_tensor> slots(slot_count_);
    for (size_t i = 0; i < input_count_; ++i) slots[i] = run.input(i);
    std::vector<std::shared_ptr<const Plan>> plans;  // They own the shapes that slots point to.
    std::vector<tenon_tensor> inputs;
    std::vector<tenon_tensor> outputs;
    std::vector<int64_t> key;
    void* arena = nullptr;
    size_t arena_size = 0;

    for (PlannedStage& planned : stages_) {
      inputs.clear();
      for (const size_t slot : planned.input_slots) inputs.push_back(slots[slot]);
      key.clear();
      planned.stage.AppendKey(inputs, key);
      const auto make_plan = [&] { return MakePlan(machine_, constants_, planned.stage, inputs); };
      const Plan& plan = *plans.emplace_back(planned.plans.GetOrMake(
          key, [&] { return profiler.Measure("new shapes", "plan", make_plan); }));

      outputs.clear();
      for (size_t i = 0; i < plan.outputs.size(); ++i) {
        const size_t slot = planned.output_slots[i];
        outputs.push_back(slots[slot] = Allocate(run, slot, plan.outputs[i]));
      }
      if (plan.arena_size > arena_size) {
        arena_size = std::max(plan.arena_size, 2 * arena_size);
        arena = run.AllocateScratch(arena_size);
      }

      const Frame frame{machine_.simd, machine_.pool, plan.places, inputs, outputs, arena};
      for (const Step& step : plan.steps) {
        context.ThrowIfCancelled();
        const sdk::Node& node = *step.node;
        profiler.Measure(node.name.c_str(), node.op_type.c_str(),
                         [&] { sdk::AtNode(node, [&] { step.run(frame); }); });
      }
    }
  }

 private:
  tenon_tensor Allocate(const sdk::Run& run, size_t slot, const sdk::TensorInfo& info) const {
    const size_t output = slot - input_count_;
    void* data = output < output_count_
                     ? run.AllocateOutput(output, info.type, info.shape)
                     : run.AllocateScratch(sdk::ByteCount(info.type, info.shape));
    return {TENON_TENSOR_SIZE, info.type, TENON_DEVICE_HOST, info.rank(), info.shape.data(), data};
  }

  const Machine& machine_;
  Constants constants_;
  size_t input_count_;
  size_t output_count_;
  size_t slot_count_ = 0;
  std::deque<PlannedStage> stages_;
};

}  // namespace

std::unique_ptr<sdk::Executable> Compile(const sdk::Context& context, const Machine& machine,
                                         const sdk::WeightCache& cache, sdk::Graph graph) {
  return std::make_unique<Executable>(context, machine, cache, std::move(graph));
}

}  // namespace tenon::cpu
