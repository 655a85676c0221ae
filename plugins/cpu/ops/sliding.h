// Windows that treat each channel by itself: pools and depthwise convolutions.

#ifndef TENON_PLUGINS_CPU_OPS_SLIDING_H_
#define TENON_PLUGINS_CPU_OPS_SLIDING_H_

#include <optional>
#include <vector>

#include "plugins/cpu/ops/epilogue.h"

namespace tenon::cpu {

inline constexpr size_t kMaxSlidingAxes = 3;

// Returns the node's result, channels-last. A convolution's weights are [taps..., channels].
Tensor PlanSliding(Planner& planner, const sdk::Node& node, WindowOp op,
                   const std::optional<Tensor>& weights = {}, const EpilogueTensors& epilogue = {});

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_OPS_SLIDING_H_
