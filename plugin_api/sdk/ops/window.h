// Convolution and pooling: operators that slide a window over [batch, channels, spatial axes...].

#ifndef TENON_SDK_OPS_WINDOW_H_
#define TENON_SDK_OPS_WINDOW_H_

#include <algorithm>
#include <utility>
#include <vector>

#include "tenon/sdk/operator.h"

namespace tenon::sdk {

// One spatial axis, with auto_pad and ceil_mode resolved.
struct WindowAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_begin = 0;
  int64_t pad_end = 0;

  // The input position of the first tap of an output position. It is negative in the padding.
  int64_t Start(int64_t position) const { return position * stride - pad_begin; }

  // The taps [first, last) of an output position that fall on the input.
  std::pair<int64_t, int64_t> Taps(int64_t position) const {
    return TapsWithin(position, 0, input);
  }

  // The taps that fall on the input or its padding. With ceil_mode, a window may reach further.
  std::pair<int64_t, int64_t> PaddedTaps(int64_t position) const {
    return TapsWithin(position, -pad_begin, input + pad_end);
  }

 private:
  std::pair<int64_t, int64_t> TapsWithin(int64_t position, int64_t low, int64_t high) const {
    const auto taps_before = [&](int64_t edge) {
      return std::min(DivideUp(std::max<int64_t>(edge - Start(position), 0), dilation), kernel);
    };
    return {taps_before(low), taps_before(high)};
  }
};

// For Conv, MaxPool and AveragePool. For ConvTranspose it is the window of the convolution that is
// undone, so `input` is the node's output, and the padding may be negative.
std::vector<WindowAxis> WindowOf(const Call& call);

// The order of a channels-last tensor of this rank: 0, 2, 3, ..., 1.
Axes ChannelsLast(size_t rank);

// Whether all strides and dilations are 1.
bool IsUnitWindow(const Node& node);

inline int64_t ConvGroups(const Node& node) { return node.Int("group", 1); }

inline bool AverageCountsPadding(const Node& node) { return node.Int("count_include_pad", 0) != 0; }

}  // namespace tenon::sdk

#endif  // TENON_SDK_OPS_WINDOW_H_
