#ifndef TENON_PLUGIN_API_SDK_PLANNING_KERNELS_REDUCE_H_
#define TENON_PLUGIN_API_SDK_PLANNING_KERNELS_REDUCE_H_

#include "tenon/sdk/planning/planner.h"

namespace tenon::sdk {

// The result keeps each reduced axis, with size 1.
Tensor ReduceAxes(Planner& planner, Reduction op, const Tensor& input,
                  const std::vector<bool>& reduced);

}  // namespace tenon::sdk

#endif  // TENON_PLUGIN_API_SDK_PLANNING_KERNELS_REDUCE_H_
