#ifndef TENON_PLUGINS_CPU_OPS_NORMALIZATION_H_
#define TENON_PLUGINS_CPU_OPS_NORMALIZATION_H_

#include <optional>

#include "plugins/cpu/planner.h"

namespace tenon::cpu {

// x * scale + shift, with one number of each per channel.
struct ChannelAffine {
  Tensor scale;
  Tensor shift;
};

// What a BatchNormalization does to x + bias.
ChannelAffine BatchNormAffine(Planner& planner, const sdk::Node& node,
                              const std::optional<Tensor>& bias);

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_OPS_NORMALIZATION_H_
