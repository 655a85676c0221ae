#include "plugins/cpu/kernel.h"
#include "plugins/cpu/ops/fused.h"
#include "plugins/cpu/ops/product.h"
#include "plugins/cpu/ops/sliding.h"
#include "plugins/cpu/ops/winograd.h"

namespace tenon::cpu {
namespace {

bool IsDepthwise(const sdk::Node& node, sdk::Dims weights) {
  return weights[1] == 1 && weights[0] == sdk::ConvGroups(node) &&
         weights.size() - 2 <= kMaxSlidingAxes;
}

Packing PackWeights(const Simd& simd, const sdk::Node& node, const sdk::Layout& weights) {
  const int64_t groups = sdk::ConvGroups(node);
  sdk::Require(weights.rank() >= 3 && groups >= 1 && weights.shape[0] % groups == 0, "the weights ",
               weights.shape, " do not fit group ", groups);
  sdk::Axes order = sdk::ChannelsLast(weights.rank());
  std::rotate(order.begin(), order.begin() + 1, order.end());
  sdk::Layout source = weights.Select(order);  // [taps..., inputs, outputs]
  if (IsDepthwise(node, weights.shape)) return Packing::Dense(source);
  source.shape.back() /= groups;
  source.shape.insert(source.shape.begin(), groups);
  source.strides.insert(source.strides.begin(), source.shape.back() * source.strides.back());
  return Packing::Panels(simd.gemm, source, 1);
}

// The input, channels-last and with its padding written out, so that all windows look alike.
Tensor PaddedInput(Planner& planner, const Tensor& x, const std::vector<sdk::WindowAxis>& window) {
  const sdk::Axes order = sdk::ChannelsLast(x.rank());
  sdk::Shape shape = x.shape();
  for (size_t i = 0; i < window.size(); ++i)
    shape[2 + i] += window[i].pad_begin + window[i].pad_end;
  if (shape == x.shape()) return planner.Dense(x, order);

  Tensor padded = planner.New(TENON_FLOAT32, shape, order);
  const Tensor zero = planner.Scalar(0);
  sdk::Layout inside = padded.layout;
  for (size_t i = 0; i < window.size(); ++i) {
    const sdk::WindowAxis& axis = window[i];
    planner.Copy(zero, padded.With(inside.Slice(2 + i, 0, axis.pad_begin)));
    planner.Copy(zero, padded.With(inside.Slice(2 + i, axis.pad_begin + axis.input, axis.pad_end)));
    inside = inside.Slice(2 + i, axis.pad_begin, axis.input);
  }
  planner.Copy(x, padded.With(inside));
  return padded;
}

// A view in which each output pixel is a row that holds its window:
// [groups, batch, pixels..., taps..., channels of the group].
sdk::Layout WindowRows(const sdk::Layout& x, const std::vector<sdk::WindowAxis>& window,
                       int64_t groups) {
  const int64_t channels = x.shape[1] / groups;
  sdk::Layout rows{{groups, x.shape[0]}, {channels, x.strides[0]}, x.offset};
  const auto add_axis = [&](int64_t size, int64_t step, int64_t stride) {
    rows.shape.push_back(size);
    rows.strides.push_back(size > 1 ? step * stride : 0);
  };
  for (size_t i = 0; i < window.size(); ++i)
    add_axis(window[i].output, window[i].stride, x.strides[2 + i]);
  for (size_t i = 0; i < window.size(); ++i)
    add_axis(window[i].kernel, window[i].dilation, x.strides[2 + i]);
  add_axis(channels, 1, 1);
  return rows;
}

void PlanAlone(Planner& planner, const sdk::Node& node) {
  PlanConv(planner, {.head = &node, .output = node.outputs[0]});
}

const KernelFamily kFamily{
    {.op_type = "Conv",
     .types = kFloat32,
     .plan = PlanAlone,
     .typed_inputs = 0b11,
     .packer = {PackWeights, WinogradWeights}},
};

}  // namespace

void PlanConv(Planner& planner, const sdk::EpilogueMatch& match) {
  const sdk::Node& node = *match.head;
  const sdk::Call call = planner.CallOf(node);
  const EpilogueTensors epilogue = sdk::ConvEpilogue(planner, match);
  if (const std::optional<Tensor> transformed = planner.Transformed(node)) {
    planner.Set(match.output, PlanWinograd(planner, node, *transformed, epilogue));
    return;
  }
  const Tensor weights = planner.Packed(node);
  if (IsDepthwise(node, call[1].shape)) {
    planner.Set(match.output, PlanSliding(planner, node, WindowOp::kConvolve, weights, epilogue));
    return;
  }

  const std::vector<sdk::WindowAxis> window = sdk::WindowOf(call);
  const int64_t groups = sdk::ConvGroups(node);
  const Tensor x = PaddedInput(planner, planner.Input(node, 0), window);
  const Tensor y =
      planner.New(TENON_FLOAT32, planner.Info(match.output).shape, sdk::ChannelsLast(x.rank()));
  const int64_t channels = y.shape()[1];
  const sdk::Layout by_group{{groups, y.count() / channels, channels / groups},
                             {channels / groups, channels, 1}};
  PlanProduct(planner, {.a = x.With(WindowRows(x.layout, window, groups)),
                        .row_rank = 1 + window.size(),
                        .b = weights,
                        .c = y.With(by_group),
                        .epilogue = epilogue});
  planner.Set(match.output, y);
}

}  // namespace tenon::cpu
