#include "tenon/sdk/planning/executable.h"

#include <deque>
#include <list>
#include <unordered_map>

#include "tenon/sdk/plan_cache.h"
#include "tenon/sdk/profiler.h"

namespace tenon::sdk {
namespace {

constexpr size_t kPlansPerStage = 64;
constexpr size_t kStackBytes = 32768;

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
                   const std::function<PlanMaker(const Stage&)>& prepare, DeviceMemory* memory)
      : memory_(memory),
        pool_(host.thread_pool()),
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
    last_readers_.resize(slots.size());
    for (const PlannedStage& planned : stages_) {
      for (const size_t slot : planned.input_slots) last_readers_[slot] = &planned;
    }
  }

  void Execute(const Context& context, const Run& run) override {
    const Profiler profiler(profiling_, context);
    // Steady runs stay off the heap.
    std::array<std::byte, kStackBytes> stack;
    std::pmr::monotonic_buffer_resource memory(stack.data(), stack.size());
    std::pmr::vector<tenon_tensor> slots(last_readers_.size(), &memory);
    for (size_t i = 0; i < input_count_; ++i) slots[i] = run.input(i);
    // They own the shapes that slots point to.
    std::pmr::vector<std::shared_ptr<const Plan>> plans(&memory);
    std::pmr::vector<tenon_tensor> inputs(&memory);
    std::pmr::vector<tenon_tensor> outputs(&memory);
    std::list<TensorInfo> late_infos;
    void* arena = nullptr;
    size_t arena_size = 0;

    for (PlannedStage& planned : stages_) {
      inputs.clear();
      for (const size_t slot : planned.input_slots) {
        const bool decides_shape =
            planned.stage.DecidesShape(planned.stage.graph().inputs[inputs.size()]);
        inputs.push_back(decides_shape ? OnHost(run, slots[slot]) : slots[slot]);
      }
      const std::pmr::vector<int64_t> key = planned.stage.KeyOf(inputs, &memory);
      const auto make_plan = [&] { return planned.make_plan(inputs); };
      const Plan& plan = *plans.emplace_back(planned.plans.GetOrMake(
          key, [&] { return profiler.Measure("new shapes", "plan", make_plan); }));

      outputs.clear();
      for (size_t i = 0; i < plan.outputs.size(); ++i) {
        const size_t slot = planned.output_slots[i];
        const bool is_late = plan.outputs[i].type == TENON_UNDEFINED;
        if (const std::optional<size_t> donor = Donor(run, planned, plan, i)) {
          slots[slot] = slots[*donor];
        } else if (!is_late) {
          slots[slot] = Allocate(run, slot, plan.outputs[i]);
        }
        outputs.push_back(slots[slot]);
      }
      const auto allocate = [&](size_t output, TensorInfo info) {
        const size_t slot = planned.output_slots[output];
        slots[slot] = Allocate(run, slot, late_infos.emplace_back(std::move(info)));
        return const_cast<void*>(slots[slot].data);
      };
      const std::function<void*(size_t, TensorInfo)> allocate_late = std::cref(allocate);
      if (plan.arena_size > arena_size) {
        arena_size = std::max(plan.arena_size, 2 * arena_size);
        arena = run.AllocateScratch(arena_size);
      }

      const Frame frame{run, profiler, pool_, plan.places, inputs, outputs, arena, allocate_late};
      for (const Step& step : plan.steps) {
        context.ThrowIfCancelled();
        if (step.node == nullptr) {
          step.run(frame);
          continue;
        }
        const Node& node = *step.node;
        profiler.Measure(node.name.c_str(), node.op_type.c_str(),
                         [&] { AtNode(node, [&] { step.run(frame); }); });
      }
    }
  }

 private:
  // The slot of the input that the host lets a stage's output overwrite, if there is one.
  std::optional<size_t> Donor(const Run& run, const PlannedStage& planned, const Plan& plan,
                              size_t output) const {
    const auto found = plan.reusable.find(output);
    if (found == plan.reusable.end()) return std::nullopt;
    const size_t input = planned.input_slots[found->second];
    const size_t leaving = planned.output_slots[output] - input_count_;
    const bool is_reused = input < input_count_ && leaving < output_count_ &&
                           last_readers_[input] == &planned &&
                           run.ReuseInput(leaving, input) != nullptr;
    return is_reused ? std::optional(input) : std::nullopt;
  }

  tenon_tensor Allocate(const Run& run, size_t slot, const TensorInfo& info) const {
    const size_t output = slot - input_count_;
    const bool is_output = output < output_count_;
    const tenon_device between = run.has_device_memory() ? TENON_DEVICE_OWN : TENON_DEVICE_HOST;
    const tenon_device device = is_output ? run.OutputDevice(output) : between;
    void* data = is_output ? run.AllocateOutput(output, info.type, info.shape)
                           : run.AllocateScratch(ByteCount(info.type, info.shape), device);
    return {TENON_TENSOR_SIZE, info.type, device, info.rank(), info.shape.data(), data};
  }

  tenon_tensor OnHost(const Run& run, tenon_tensor tensor) const {
    if (tensor.device == TENON_DEVICE_HOST) return tensor;
    const size_t size = ByteCount(tensor.element_type, DimsOf(tensor));
    void* const copy = run.AllocateScratch(size, TENON_DEVICE_PINNED);
    if (size != 0) memory_->StartCopy(copy, TENON_DEVICE_PINNED, tensor.data, size)();
    tensor.device = TENON_DEVICE_HOST;
    tensor.data = copy;
    return tensor;
  }

  DeviceMemory* memory_;
  ThreadPool pool_;
  const tenon_profiling* profiling_;
  size_t input_count_;
  size_t output_count_;
  std::vector<const PlannedStage*> last_readers_;  // Of each slot.
  std::deque<PlannedStage> stages_;
};

}  // namespace

std::unique_ptr<Executable> CompileStages(const Context& context, const Host& host, Graph graph,
                                          const std::function<PlanMaker(const Stage&)>& prepare,
                                          DeviceMemory* memory) {
  return std::make_unique<StagedExecutable>(context, host, std::move(graph), prepare, memory);
}

}  // namespace tenon::sdk
