#ifndef TENON_SDK_OPS_RESIZE_H_
#define TENON_SDK_OPS_RESIZE_H_

#include <vector>

#include "tenon/sdk/layout.h"
#include "tenon/sdk/operator.h"

namespace tenon::sdk {

// How Resize samples one axis: each output position is a weighted sum of `taps` input positions.
struct Resampling {
  int64_t axis;
  int64_t output;
  int64_t taps;
  std::vector<int64_t> positions;  // [output, taps]
  std::vector<double> weights;  // The same. They are all 0 where the output lies outside the input.
};

// For each axis that it changes. Its output must have elements.
std::vector<Resampling> ResamplingOf(const Call& call);

// The same, in the order that is best for an input of this layout.
std::vector<Resampling> ResamplingInOrder(const Call& call, const Layout& input);

// What an output that lies outside the input gets.
inline float ExtrapolationValue(const Node& node) { return node.Float("extrapolation_value", 0); }

}  // namespace tenon::sdk

#endif  // TENON_SDK_OPS_RESIZE_H_
