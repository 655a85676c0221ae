// Windows that treat each channel by itself: pools and depthwise convolutions.

#ifndef TENON_PLUGINS_CPU_OPS_SLIDING_H_
#define TENON_PLUGINS_CPU_OPS_SLIDING_H_

#include <optional>
#include <vector>

#include "plugins/cpu/ops/epilogue.h"

namespace tenon::cpu {

inline constexpr size_t kMaxSlidingAxes = 3;

bool IsDepthwise(const sdk::Node& node, sdk::Dims weights);
// From GroupMatrices to [taps..., channels].
Packing DepthwisePacking(const sdk::Layout& matrices);

// For a convolution from bytes to bytes. Its epilogue must give the result in steps.
struct ZeroPoints {
  Tensor input;
  Tensor output;
  bool has_relu;
};

// Returns the node's result on `input`, channels-last.
Tensor PlanSliding(Planner& planner, const sdk::Node& node, const Tensor& input, WindowOp op,
                   const std::optional<Tensor>& weights = {}, const EpilogueTensors& epilogue = {},
                   const std::optional<ZeroPoints>& zero_points = {});

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_OPS_SLIDING_H_
