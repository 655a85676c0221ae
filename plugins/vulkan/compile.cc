#include "plugins/vulkan/compile.h"

#include <set>

#include "plugins/vulkan/kernel.h"
#include "plugins/vulkan/ops/fused.h"
#include "plugins/vulkan/program.h"
#include "tenon/sdk/planning/executable.h"
#include "tenon/sdk/planning/lowering.h"

namespace tenon::vulkan {
namespace {

std::shared_ptr<Program> MakeProgram(const Machine& machine, const Weights& weights,
                                     const sdk::Stage& stage,
                                     std::span<const tenon_tensor> inputs) {
  Planner planner(machine, weights, stage, inputs);
  sdk::Plan plan = sdk::Lower<KernelFamily>(planner, machine.host.optimize(),
                                            {PlanAttention, PlanConv, PlanMatMul});
  return std::make_shared<Program>(machine, std::move(plan), std::move(planner.dispatches()));
}

// The program for the declared shapes, with usual sizes for the open ones, or null if there is
// none. With no open size, a device limit shows here, while the nodes can still go to another
// provider.
std::shared_ptr<Program> LikelyProgram(const Machine& machine, const Weights& weights,
                                       const sdk::Stage& stage) {
  const sdk::Graph& graph = stage.graph();
  std::vector<sdk::Shape> shapes(graph.inputs.size());
  std::vector<tenon_tensor> inputs;
  bool is_guess = false;
  for (size_t i = 0; i < shapes.size(); ++i) {
    const sdk::Type& type = graph.values[graph.inputs[i]].type;
    if (!type.has_rank || stage.DecidesShape(graph.inputs[i])) return nullptr;
    sdk::Shape& shape = shapes[i] = type.shape;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] != TENON_DYNAMIC) continue;
      shape[axis] = axis == 0 ? 1 : shape.size() == 4 ? 224 : 128;
      is_guess = true;
    }
    inputs.push_back(
        {TENON_TENSOR_SIZE, type.element_type, TENON_DEVICE_HOST, shape.size(), shape.data()});
  }
  try {
    return MakeProgram(machine, weights, stage, inputs);
  } catch (const sdk::Error& error) {
    if (!is_guess && error.code() != TENON_INVALID_ARGUMENT) throw;
    return nullptr;
  }
}

void PreparePipelines(const sdk::Context& context, const Machine& machine, const Program& program) {
  std::set<Specialization> distinct;
  for (const Dispatch& dispatch : program.dispatches()) distinct.insert(dispatch.pipeline);
  const std::vector<Specialization> wanted(distinct.begin(), distinct.end());
  std::atomic<size_t> done = 0;
  machine.host.thread_pool().For(std::ssize(wanted), [&](int64_t index, int64_t /*thread*/) {
    context.ThrowIfCancelled();
    context.Progress("compiling shaders", done++, wanted.size());
    machine.gpu->pipelines.Prepare(context, sdk::WeightCache(machine.host), wanted[index]);
  });
}

}  // namespace

std::unique_ptr<sdk::Executable> CompileFor(const sdk::Context& context, const Machine& machine,
                                            sdk::Graph graph) {
  const auto prepare = [&](const sdk::Stage& stage) -> sdk::PlanMaker {
    const auto weights = std::make_shared<const Weights>(context, machine, stage.graph());
    if (const std::shared_ptr<Program> likely = LikelyProgram(machine, *weights, stage))
      PreparePipelines(context, machine, *likely);
    return [&machine, &stage, weights](std::span<const tenon_tensor> inputs) {
      const std::shared_ptr<Program> program = MakeProgram(machine, *weights, stage, inputs);
      return sdk::Plan{
          .steps = {{nullptr, [program](const sdk::Frame& frame) { program->Run(frame); }}},
          .outputs = program->outputs()};
    };
  };
  return sdk::CompileStages(context, machine.host, std::move(graph), prepare, &machine.gpu->memory);
}

}  // namespace tenon::vulkan
