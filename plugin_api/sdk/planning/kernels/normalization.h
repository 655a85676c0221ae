#ifndef TENON_SDK_PLANNING_KERNELS_NORMALIZATION_H_
#define TENON_SDK_PLANNING_KERNELS_NORMALIZATION_H_

#include <optional>

#include "tenon/sdk/patterns/layer_norm.h"
#include "tenon/sdk/planning/planner.h"

namespace tenon::sdk {

void PlanLayerNorm(Planner& planner, const LayerNormMatch& match, ValueId output);

// x * scale + shift, with one number of each per channel.
struct ChannelAffine {
  Tensor scale;
  Tensor shift;
};

// What a BatchNormalization does to x + bias.
ChannelAffine BatchNormAffine(Planner& planner, const Node& node,
                              const std::optional<Tensor>& bias);

}  // namespace tenon::sdk

#endif  // TENON_SDK_PLANNING_KERNELS_NORMALIZATION_H_
