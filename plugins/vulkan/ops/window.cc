// Convolutions and pools, channels-last.
#include "tenon/sdk/ops/window.h"

#include "plugins/vulkan/kernel.h"
#include "plugins/vulkan/ops/fused.h"
#include "plugins/vulkan/ops/product.h"

namespace tenon::vulkan {
namespace {

#include "plugins/vulkan/shaders/slide.inc"

constexpr uint32_t kSlideCode[] = {
#include "plugins/vulkan/slide.spv"
};
constexpr Shader kSlide{"slide", kSlideCode};

constexpr size_t kAxes = 3;

// Puts the rest of the window in the variant.
Window WindowFor(const sdk::Call& call, auto& variant) {
  std::vector<sdk::WindowAxis> axes = sdk::WindowOf(call);
  if (axes.size() > kAxes) sdk::Fail(TENON_UNSUPPORTED, "it has more than 3 spatial axes");
  axes.insert(axes.begin(), kAxes - axes.size(), {});
  const bool is_transposed = call.node.Is("ConvTranspose");
  Window window{};
  for (size_t i = 0; i < kAxes; ++i) {
    const sdk::WindowAxis& axis = axes[i];
    Narrow(axis.input + std::abs(axis.pad_begin) + std::abs(axis.pad_end) + axis.stride +
           axis.kernel * axis.dilation);
    window.source[i] = Narrow(is_transposed ? axis.output : axis.input);
    window.result[i] = Narrow(is_transposed ? axis.input : axis.output);
    window.strides[i] = Narrow(axis.stride);
    window.dilations[i] = Narrow(axis.dilation);
    window.pad_begin[i] = Narrow(axis.pad_begin);
    window.pad_end[i] = Narrow(axis.pad_end);
  }
  Narrow(sdk::ElementCount(std::array{axes[0].kernel, axes[1].kernel, axes[2].kernel}));
  variant.is_transposed = Flag(is_transposed);
  variant.kernel_depth = Narrow(axes[0].kernel);
  variant.kernel_height = Narrow(axes[1].kernel);
  variant.kernel_width = Narrow(axes[2].kernel);
  return window;
}

bool IsDepthwise(const sdk::Node& node, sdk::Dims weights) {
  return weights[1] == 1 && weights[0] == sdk::ConvGroups(node);
}

// [taps..., channels] if it is depthwise, or else [groups, taps..., inputs, outputs].
Arrangement ArrangeWeights(const sdk::Node& node, const sdk::Layout& weights) {
  const int64_t groups = sdk::ConvGroups(node);
  sdk::Require(weights.rank() >= 3 && groups >= 1 && weights.shape[0] % groups == 0, "the weights ",
               weights.shape, " do not fit group ", groups);
  sdk::Axes order = sdk::AllAxes(weights.rank());
  std::rotate(order.begin(), order.begin() + 2, order.end());
  if (IsDepthwise(node, weights.shape)) return {weights.Select(order), /*may_be_half=*/false};
  if (node.Is("Conv")) std::swap(order.back(), order.end()[-2]);
  sdk::Layout arranged = weights.Slice(0, 0, weights.shape[0] / groups).Select(order);
  arranged.shape.insert(arranged.shape.begin(), groups);
  arranged.strides.insert(arranged.strides.begin(), weights.shape[0] / groups * weights.strides[0]);
  return {arranged, /*may_be_half=*/true};
}

Tensor Slide(Planner& planner, const sdk::Node& node, int operation,
             const std::optional<Tensor>& weights = {}, const sdk::EpilogueTensors& epilogue = {}) {
  const sdk::Shape& shape = planner.Info(node.outputs[0]).shape;
  const sdk::Axes order = sdk::ChannelsLast(shape.size());
  const Tensor x = planner.Dense(planner.Input(node, 0), order);
  Tensor y = planner.New(TENON_FLOAT32, shape, order);
  const bool is_wide = shape[1] % 4 == 0 &&
                       AreAligned({x, weights, epilogue.scale, epilogue.bias, epilogue.residual});
  SlideVariant variant{.operation = operation, .is_wide = Flag(is_wide)};
  Call call(planner, SlideParams{.window = WindowFor(planner.CallOf(node), variant),
                                 .channels = Narrow(shape[1])});
  call.Reads(call.x, x);
  call.Reads(call.weights, weights);
  call.Writes(call.y, y);
  variant.function = call.BindEpilogue(epilogue);
  call.LaunchPerElement(kSlide, variant, y.count(), is_wide);
  return y;
}

void PlanPool(Planner& planner, const sdk::Node& node) {
  const int average = sdk::AverageCountsPadding(node) ? kSlideAverageWithPadding : kSlideAverage;
  planner.Set(node.outputs[0], Slide(planner, node, node.Is("MaxPool") ? kSlideMax : average));
}

std::string PoolObjection(const sdk::Node& node) {
  return node.Output(1) != sdk::kNoValue ? "the Indices output is not supported" : "";
}

void PlanAlone(Planner& planner, const sdk::Node& node) {
  PlanConv(planner, {.head = &node, .output = node.outputs[0]});
}

const KernelFamily kFamily{
    {"AveragePool", sdk::kFloat32, PlanPool, 1, PoolObjection},
    {"Conv", sdk::kFloat32, PlanAlone, 0b11, nullptr, ArrangeWeights},
    {"ConvTranspose", sdk::kFloat32, PlanAlone, 0b11, nullptr, ArrangeWeights},
    {"MaxPool", sdk::kFloat32, PlanPool, 1, PoolObjection},
};

}  // namespace

void PlanConv(Planner& planner, const sdk::EpilogueMatch& match) {
  const sdk::Node& node = *match.head;
  const sdk::EpilogueTensors epilogue = sdk::ConvEpilogue(planner, match);
  const Tensor weights = planner.Arranged(node);
  const sdk::Dims weight_shape = planner.Info(node.inputs[1]).shape;
  if (IsDepthwise(node, weight_shape))
    return planner.Set(match.output, Slide(planner, node, kSlideConvolve, weights, epilogue));

  const sdk::Shape& shape = planner.Info(match.output).shape;
  const sdk::Axes order = sdk::ChannelsLast(shape.size());
  const int64_t groups = sdk::ConvGroups(node);
  Product product{planner.Dense(planner.Input(node, 0), order), weights,
                  planner.New(TENON_FLOAT32, shape, order), epilogue, groups};
  const Window window = WindowFor(planner.CallOf(node), product.variant);
  const bool is_pointwise = sdk::ElementCount(weight_shape.subspan(2)) == 1 &&
                            sdk::IsUnitWindow(node) &&
                            std::ranges::equal(window.source, window.result) &&
                            std::ranges::count(window.pad_begin, 0) == kAxes;
  product.variant.has_window = Flag(!is_pointwise);
  const int channels = Narrow(product.a.shape()[1] / groups);
  const int columns = Narrow(shape[1] / groups);
  product.params = {.window = window,
                    .rows = Narrow(product.c.count() / shape[1]),
                    .columns = columns,
                    .channels = channels,
                    .a_pixel_stride = Narrow(product.a.shape()[1]),
                    .a_batch_stride = channels,
                    .b_batch_stride = Narrow(weights.count() / groups),
                    .c_row_stride = Narrow(shape[1]),
                    .c_batch_stride = columns};
  PlanProduct(planner, product);
  planner.Set(match.output, product.c);
}

}  // namespace tenon::vulkan
