#include "plugins/cpu/ops/sliding.h"

#include <algorithm>

namespace tenon::cpu {

SlidingStep::SlidingStep(Planner& planner, const sdk::Node& node, WindowOp kind,
                         const Tensor& output, const std::optional<Tensor>& taps,
                         const EpilogueTensors& finish)
    : op(kind),
      batch(output.shape()[0]),
      channels(output.shape()[1]),
      element_size(static_cast<int64_t>(sdk::ElementSize(output.type))),
      weights(planner.Use<const float>(taps)),
      y(planner.Use<std::byte>(output)),
      epilogue(planner, finish) {
  std::vector<sdk::WindowAxis> window = sdk::WindowOf(planner.CallOf(node));
  window.insert(window.begin(), kMaxSlidingAxes - window.size(), {});
  std::tie(depth, height, width) = std::tuple{window[0], window[1], window[2]};
}

void SlidingStep::operator()(const Frame& frame) const {
  frame.pool.ForRanges(batch * depth.output * height.output, width.output * channels,
                       [&](int64_t begin, int64_t end) {
                         for (int64_t row = begin; row < end; ++row)
                           Slide(frame, row, {frame[x], 0, 0, channels});
                       });
}

void SlidingStep::Slide(const Frame& frame, int64_t index, const Source& source) const {
  const int64_t element = index * width.output * channels + source.first_channel;
  WindowRow row{.op = op,
                .channels = source.channels,
                .all_channels = channels,
                .width = width,
                .counted_taps = 1,
                .output = frame[y] + element * element_size,
                .epilogue = epilogue.In(frame).At(source.first_channel, element)};
  if (element_size == 1) {
    row.has_bytes = true;
    row.codings = {input_coding.In(frame), output_coding.In(frame)};
    const float least = row.codings[1].LeastStep();
    row.epilogue.activation = {sdk::Unary::kClamp, has_relu ? 0 : least, least + 255};
  }
  int64_t input = 0;
  int64_t weight = source.first_channel;
  int64_t input_stride = width.input * source.channels;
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
  row.input = static_cast<const std::byte*>(source.data) +
              (index * input_stride + input - source.first_pixel * source.channels) * element_size;
  row.weights = frame[weights] + weight;
  frame.simd.window.slide(row);
}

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
  const sdk::Axes order = sdk::ChannelsLast(input.rank());
  Tensor y = planner.New(zero_points ? zero_points->output.type : TENON_FLOAT32,
                         planner.Info(node.outputs[0]).shape, order);
  SlidingStep step(planner, node, op, y, weights, epilogue);
  step.x = planner.Use<const std::byte>(planner.Dense(input, order));
  if (zero_points) {
    step.input_coding = {planner, {}, zero_points->input};
    step.output_coding = {planner, {}, zero_points->output};
    step.has_relu = zero_points->has_relu;
  }
  planner.AddStep(step);
  return y;
}

}  // namespace tenon::cpu
