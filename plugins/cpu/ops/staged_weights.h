// Constant weights in the form of the session's staged method.

#ifndef TENON_PLUGINS_CPU_OPS_STAGED_WEIGHTS_H_
#define TENON_PLUGINS_CPU_OPS_STAGED_WEIGHTS_H_

#include <optional>

#include "plugins/cpu/planner.h"

namespace tenon::cpu {

// `matrices` is a view of the weights: [matrices, depth..., columns]. Nothing if the plain method
// suits their size better.
std::optional<WeightTransform> StagedWeights(const Simd& simd, const sdk::Layout& matrices);

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_OPS_STAGED_WEIGHTS_H_
