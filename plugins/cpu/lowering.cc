#include "plugins/cpu/lowering.h"

#include "plugins/cpu/kernel.h"
#include "plugins/cpu/ops/fused.h"
#include "tenon/sdk/planning/kernels/normalization.h"
#include "tenon/sdk/planning/lowering.h"

namespace tenon::cpu {

sdk::PlanMaker Prepare(const sdk::Context& context, const Machine& machine,
                       const sdk::Stage& stage) {
  const auto constants = std::make_shared<const Constants>(context, machine, stage.graph());
  return [&machine, &stage, constants](std::span<const tenon_tensor> inputs) {
    Planner planner(machine, *constants, stage, inputs);
    sdk::Lowering<Planner, KernelFamily> lowering(planner);
    if (machine.optimizes) {
      lowering.Fuse(sdk::MatchAttention, PlanAttention);
      lowering.Fuse(sdk::MatchLayerNorm, sdk::PlanLayerNorm);
      lowering.Fuse(sdk::MatchEpilogue, PlanWithEpilogue);
      lowering.Fuse(sdk::MatchActivation, sdk::PlanActivation);
    }
    return lowering.Finish();
  };
}

}  // namespace tenon::cpu
