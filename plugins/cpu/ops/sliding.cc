#include "plugins/cpu/ops/sliding.h"

#include <algorithm>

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
                  .output = frame[y] + element,
                  .epilogue = epilogue.In(frame).At(0, element)};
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
    row.input = frame[x] + index * input_stride + input;
    row.weights = frame[weights] + weight;
    return row;
  }

  WindowOp op;
  int64_t batch;
  int64_t channels;
  sdk::WindowAxis depth;
  sdk::WindowAxis height;
  sdk::WindowAxis width;
  Ref<const float> x;
  Ref<const float> weights;
  Ref<float> y;
  EpilogueRefs epilogue;
};

}  // namespace

Tensor PlanSliding(Planner& planner, const sdk::Node& node, WindowOp op,
                   const std::optional<Tensor>& weights, const EpilogueTensors& epilogue) {
  std::vector<sdk::WindowAxis> window = sdk::WindowOf(planner.CallOf(node));
  const sdk::Axes order = sdk::ChannelsLast(window.size() + 2);
  window.insert(window.begin(), kMaxSlidingAxes - window.size(), {});
  const Tensor x = planner.Dense(planner.Cast(planner.Input(node, 0), TENON_FLOAT32), order);
  Tensor y = planner.New(TENON_FLOAT32, planner.Info(node.outputs[0]).shape, order);
  planner.AddStep(SlidingStep{op, x.shape()[0], x.shape()[1], window[0], window[1], window[2],
                              planner.Use<const float>(x), planner.Use<const float>(weights),
                              planner.Use<float>(y), EpilogueRefs(planner, epilogue)});
  return y;
}

}  // namespace tenon::cpu
