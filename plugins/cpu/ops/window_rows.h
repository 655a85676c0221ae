// A convolution's input and weights as the operands of a product.

#ifndef TENON_PLUGINS_CPU_OPS_WINDOW_ROWS_H_
#define TENON_PLUGINS_CPU_OPS_WINDOW_ROWS_H_

#include "plugins/cpu/planner.h"

namespace tenon::cpu {

// The input, channels-last and with its padding written out as `zero`, so that all windows look
// alike.
Tensor PaddedInput(Planner& planner, const Tensor& x, const std::vector<sdk::WindowAxis>& window,
                   const Tensor& zero);

// A view of that in which each output pixel is a row that holds its window:
// [groups, batch, pixels..., taps..., channels of the group].
sdk::Layout WindowRows(const sdk::Layout& x, const std::vector<sdk::WindowAxis>& window,
                       int64_t groups);

// A channels-last result of this shape as [groups, pixels, outputs of the group].
sdk::Layout GroupResults(const sdk::Shape& shape, int64_t groups);

// The weights as [groups, taps..., inputs of the group, outputs of the group].
sdk::Layout GroupMatrices(const sdk::Node& node, const sdk::Layout& weights);

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_OPS_WINDOW_ROWS_H_
