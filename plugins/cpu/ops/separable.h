// A convolution that only a depthwise one reads, as in an inverted residual block. Its result is
// the largest tensor around, so it is made a piece at a time, in the cache of the thread that reads
// it.

#ifndef TENON_PLUGINS_CPU_OPS_SEPARABLE_H_
#define TENON_PLUGINS_CPU_OPS_SEPARABLE_H_

#include "plugins/cpu/ops/product.h"
#include "plugins/cpu/ops/sliding.h"

namespace tenon::cpu {

// Whether the node that reads a plain convolution's result can make it so.
bool FeedsDepthwise(const Planner& planner, sdk::ValueId value);

// `product` is the first convolution, and its `c` is not used.
void PlanSeparable(Planner& planner, const Product& product, const SlidingStep& depthwise);

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_OPS_SEPARABLE_H_
