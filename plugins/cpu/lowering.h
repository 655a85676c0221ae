#ifndef TENON_PLUGINS_CPU_LOWERING_H_
#define TENON_PLUGINS_CPU_LOWERING_H_

#include <span>

#include "plugins/cpu/constants.h"
#include "plugins/cpu/plan.h"
#include "tenon/sdk/stage.h"

namespace tenon::cpu {

// Chooses kernels for these inputs' shapes. Fusion happens here, where every shape is known, so a
// fused kernel never meets a case that it was not matched for.
Plan MakePlan(const Machine& machine, const Constants& constants, const sdk::Stage& stage,
              std::span<const tenon_tensor> inputs);

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_LOWERING_H_
