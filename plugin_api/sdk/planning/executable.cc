#include "tenon/sdk/planning/executable.h"

#include <deque>
#include <unordered_map>

#include "tenon/sdk/plan_cache.h"
#include "tenon/sdk/profiler.h"

namespace tenon::sdk {
namespace {

constexpr size_t kPlansPerStage = 64;

// A stage, with its boundary as indices into the run's tensors. The subgraph's inputs come first
// there, then its outputs, then whatever else passes between stages.
struct PlannedStage {
  explicit PlannedStage(Stage source) : stage(std::move(source)) {}

  Stage stage;
  PlanMaker make_plan;
  std::vector<size_t> input_slots;
  std::vector<size_t> output_slots;
  PlanCache<Plan> plans{kPlansPerStage};
};

class StagedExecutable final : public Executable {
 public:
  StagedExecutable(const Context& context, const Host& host, Graph graph,
                   const std::function<PlanMaker(const Stage&)>& prepare)
      : pool_(host.thread_pool()),
        profiling_(host.profiling()),
        input_count_(graph.inputs.size()),
        output_count_(graph.outputs.size()) {
    std::unordered_map<ValueId, size_t> slots;
    const auto slots_of = [&](const std::vector<ValueId>& values) {
      std::vector<size_t> result;
      result.reserve(values.size());
      for (const ValueId value : values) {
        result.push_back(slots.try_emplace(value, slots.size()).first->second);
      }
      return result;
    };
    slots_of(graph.inputs);
    slots_of(graph.outputs);
    for (Stage& stage : Stage::Split(context, std::move(graph))) {
      PlannedStage& planned = stages_.emplace_back(std::move(stage));
      planned.make_plan = prepare(planned.stage);
      planned.input_slots = slots_of(planned.stage.subgraph().parent_inputs);
      planned.output_slots = slots_of(planned.stage.subgraph().parent_outputs);
    }
    slot_count_ = slots.size();
  }

  void Execute(const Context& context, const Run& run) override {
    const Profiler profiler(profiling_, context);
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
      const auto make_plan = [&] { return planned.make_plan(inputs); };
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

      const Frame frame{pool_, plan.places, inputs, outputs, arena};
      for (const Step& step : plan.steps) {
        context.ThrowIfCancelled();
        const Node& node = *step.node;
        profiler.Measure(node.name.c_str(), node.op_type.c_str(),
                         [&] { AtNode(node, [&] { step.run(frame); }); });
      }
    }
  }

 private:
  tenon_tensor Allocate(const Run& run, size_t slot, const TensorInfo& info) const {
    const size_t output = slot - input_count_;
    void* data = output < output_count_ ? run.AllocateOutput(output, info.type, info.shape)
                                        : run.AllocateScratch(ByteCount(info.type, info.shape));
    return {TENON_TENSOR_SIZE, info.type, TENON_DEVICE_HOST, info.rank(), info.shape.data(), data};
  }

  ThreadPool pool_;
  const tenon_profiling* profiling_;
  size_t input_count_;
  size_t output_count_;
  size_t slot_count_ = 0;
  std::deque<PlannedStage> stages_;
};

}  // namespace

std::unique_ptr<Executable> CompileStages(const Context& context, const Host& host, Graph graph,
                                          const std::function<PlanMaker(const Stage&)>& prepare) {
  return std::make_unique<StagedExecutable>(context, host, std::move(graph), prepare);
}

}  // namespace tenon::sdk
