#ifndef TENON_PLUGINS_CPU_LOWERING_H_
#define TENON_PLUGINS_CPU_LOWERING_H_

#include "plugins/cpu/machine.h"
#include "tenon/sdk/planning/executable.h"

namespace tenon::cpu {

// Packs a stage's weights now. Everything that depends on shapes waits for the first run with them.
sdk::PlanMaker Prepare(const sdk::Context& context, const Machine& machine,
                       const sdk::Stage& stage);

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_LOWERING_H_
