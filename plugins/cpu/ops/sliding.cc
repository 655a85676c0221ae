#include "plugins/cpu/ops/sliding.h"

#include <algorithm>

#include "plugins/cpu/ops/quantized/bytes.h"

namespace tenon::cpu {
namespace {

// A step over output rows, with the window padded to depth, height and width.
struct SlidingStep {
  void operator()(const Frame& frame) const {
    const int64_t rows = batch * depth.output * height.output;
    frame.pool.ForRanges(rows, width.output * channels, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) frame.simd.window.slide(Row(frame, row));
    });
  }

  WindowRow Row(const Frame& frame, int64_t index) const {
    const int64_t element = index * width.output * channels;
    WindowRow row{.op = op,
                  .channels = channels,
                  .width = width,
                  .counted_taps = 1,
                  .output = frame[y] + element * element_size,
                  .epilogue = epilogue.In(frame).At(0, element)};
    if (element_size == 1) {
      row.codings = {input_coding.In(frame), output_coding.In(frame)};
      const float least = (*row.codings)[1].LeastStep();
      row.epilogue.activation = {sdk::Unary::kClamp, has_relu ? 0 : least, least + 255};
    }
    int64_t input = 0;
    int64_t weight = 0;
    int64_t input_stride = width.input * channels;
    int64_t weight_stride = op == WindowOp::kConvolve ? width.kernel * channels : 0;
    for (const auto& [axis, taps] : {std::pair{&height, &row.height}, {&depth, &row.depth}}) {
      const int64_t position = index % axis->output;
      index /= axis->output;
      const auto [first, last] = axis->Taps(position);
      const auto [low, high] =
          op == WindowOp::kAverageWithPadding ? axis->PaddedTaps(position) : std::pair{first, last};
      *taps = {last - first, last - first > 1 ? axis->dilation * input_stride : 0, weight_stride};
      row.counted_taps *= high - low;
      if (first < last) input += (axis->Start(position) + first * axis->dilation) * input_stride;
      weight += first * weight_stride;
      input_stride *= axis->input;
      weight_stride *= axis->kernel;
    }
    row.input = frame[x] + (index * input_stride + input) * element_size;
    row.weights = frame[weights] + weight;
    return row;
  }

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
  bool has_relu;
};

}  // namespace

bool IsDepthwise(const sdk::Node& node, sdk::Dims weights) {
  return weights[1] == 1 && weights[0] == sdk::ConvGroups(node) &&
         weights.size() - 2 <= kMaxSlidingAxes;
}

Packing DepthwisePacking(const sdk::Layout& matrices) {
  sdk::Axes groups_last = sdk::AllAxes(matrices.rank());
  std::rotate(groups_last.begin(), groups_last.begin() + 1, groups_last.end());
  return Packing::Dense(matrices.Select(groups_last));
}

Tensor PlanSliding(Planner& planner, const sdk::Node& node, const Tensor& input, WindowOp op,
                   const std::optional<Tensor>& weights, const EpilogueTensors& epilogue,
                   const std::optional<ZeroPoints>& zero_points) {
  std::vector<sdk::WindowAxis> window = sdk::WindowOf(planner.CallOf(node));
  const sdk::Axes order = sdk::ChannelsLast(window.size() + 2);
  window.insert(window.begin(), kMaxSlidingAxes - window.size(), {});
  const Tensor x = planner.Dense(input, order);
  Tensor y = planner.New(zero_points ? zero_points->output.type : TENON_FLOAT32,
                         planner.Info(node.outputs[0]).shape, order);
  SlidingStep step{op,
                   x.shape()[0],
                   x.shape()[1],
                   window[0],
                   window[1],
                   window[2],
                   static_cast<int64_t>(sdk::ElementSize(x.type)),
                   planner.Use<const std::byte>(x),
                   planner.Use<const float>(weights),
                   planner.Use<std::byte>(y),
                   EpilogueRefs(planner, epilogue)};
  if (zero_points) {
    step.input_coding = {planner, {}, zero_points->input};
    step.output_coding = {planner, {}, zero_points->output};
    step.has_relu = zero_points->has_relu;
  }
  planner.AddStep(std::move(step));
  return y;
}

}  // namespace tenon::cpu
