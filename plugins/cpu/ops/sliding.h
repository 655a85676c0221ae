// Windows that treat each channel by itself: pools and depthwise convolutions.

#ifndef TENON_PLUGINS_CPU_OPS_SLIDING_H_
#define TENON_PLUGINS_CPU_OPS_SLIDING_H_

#include <optional>
#include <vector>

#include "plugins/cpu/ops/epilogue.h"
#include "plugins/cpu/ops/quantized/bytes.h"

namespace tenon::cpu {

inline constexpr size_t kMaxSlidingAxes = 3;

bool IsDepthwise(const sdk::Node& node, sdk::Dims weights);
// From GroupMatrices to [taps..., channels].
Packing DepthwisePacking(const sdk::Layout& matrices);

// A step over output rows, with the window padded to depth, height and width.
struct SlidingStep {
  // Some channels of the input, from some pixel on.
  struct Source {
    const void* data;
    int64_t first_pixel;
    int64_t first_channel;
    int64_t channels;
  };

  // For the node's result `output`, which is channels-last. A convolution's weights are [taps...,
  // channels]. The input is left unset.
  SlidingStep(Planner& planner, const sdk::Node& node, WindowOp kind, const Tensor& output,
              const std::optional<Tensor>& taps, const EpilogueTensors& finish);

  void operator()(const Frame& frame) const;
  void Slide(const Frame& frame, int64_t index, const Source& source) const;

  WindowOp op;
  int64_t batch;
  int64_t channels;
  sdk::WindowAxis depth;
  sdk::WindowAxis height;
  sdk::WindowAxis width;
  int64_t element_size;
  Ref<const std::byte> x;
  Ref<const float> weights;
  Ref<std::byte> y;
  EpilogueRefs epilogue;
  CodingRefs input_coding;
  CodingRefs output_coding;
  bool has_relu = false;
};

// For a convolution from bytes to bytes. Its epilogue must give the result in steps.
struct ZeroPoints {
  Tensor input;
  Tensor output;
  bool has_relu;
};

// Returns the node's result on `input`.
Tensor PlanSliding(Planner& planner, const sdk::Node& node, const Tensor& input, WindowOp op,
                   const std::optional<Tensor>& weights = {}, const EpilogueTensors& epilogue = {},
                   const std::optional<ZeroPoints>& zero_points = {});

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_OPS_SLIDING_H_
