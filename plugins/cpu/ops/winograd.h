// 3x3 convolutions with fewer multiplications, on weights that are transformed once.

#ifndef TENON_PLUGINS_CPU_OPS_WINOGRAD_H_
#define TENON_PLUGINS_CPU_OPS_WINOGRAD_H_

#include <optional>

#include "plugins/cpu/ops/epilogue.h"

namespace tenon::cpu {

// Nothing if the direct method suits this Conv better. Its weights must be constant.
std::optional<WeightTransform> WinogradWeights(const Simd& simd, const sdk::Graph& graph,
                                               const sdk::Node& node);

// Returns the node's result, channels-last, from weights that were transformed so.
Tensor PlanWinograd(Planner& planner, const sdk::Node& node, const Tensor& weights,
                    const EpilogueTensors& epilogue);

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_OPS_WINOGRAD_H_
