#ifndef TENON_PLUGINS_CPU_OPS_PLANAR_POOL_H_
#define TENON_PLUGINS_CPU_OPS_PLANAR_POOL_H_

#include "plugins/cpu/planner.h"

namespace tenon::cpu {

// Pools channels-first images as they lie, which saves two transpositions. Nothing if the input
// lies otherwise, or the window is too large for this method.
std::optional<Tensor> TryPlanarPool(Planner& planner, const sdk::Node& node, WindowOp op);

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_OPS_PLANAR_POOL_H_
