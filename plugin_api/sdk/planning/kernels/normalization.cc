#include "tenon/sdk/planning/kernels/normalization.h"

#include <algorithm>
#include <cmath>

#include "tenon/sdk/ops/normalization.h"
#include "tenon/sdk/planning/kernel.h"
#include "tenon/sdk/planning/kernels/elementwise.h"

namespace tenon::sdk {
namespace {

// The tensor's own order, but with the axes [first, last) innermost and in sequence.
Axes RowOrder(const Tensor& tensor, int64_t first, int64_t last) {
  Axes order = tensor.layout.Order();
  std::erase_if(order, [&](int64_t axis) { return axis >= first && axis < last; });
  for (int64_t axis = first; axis < last; ++axis) order.push_back(axis);
  return order;
}

void PlanSoftmax(Planner& planner, const Node& node) {
  const auto [first, last] = SoftmaxAxes(planner.CallOf(node));
  const Tensor input = planner.Stored(node.inputs[0]);
  const Axes order = RowOrder(input, first, last);
  const Tensor result = planner.New(input.type, input.shape(), order);
  planner.Softmax(planner.Dense(input, order), result,
                  ElementCount(input.layout.SelectRange(first, last).shape));
  planner.Set(node.outputs[0], result);
}

// A scale or bias as one dense row, or nothing if it is absent or differs from row to row.
std::optional<Tensor> AsRow(Planner& planner, const std::optional<Tensor>& operand,
                            const Shape& shape, int64_t first_axis) {
  if (!operand) return std::nullopt;
  const Layout layout = operand->layout.BroadcastTo(shape);
  const Dims row_strides = Dims(layout.strides).first(first_axis);
  if (std::count(row_strides.begin(), row_strides.end(), 0) != first_axis) return std::nullopt;
  return planner.Dense(operand->With(layout.SelectRange(first_axis, shape.size())));
}

// `outputs` are the result, the means and the inverse deviations.
void Normalize(Planner& planner, const LayerNormMatch& norm,
               const std::array<ValueId, 3>& outputs) {
  const Tensor input = planner.Stored(norm.input);
  const Shape& shape = input.shape();
  const Axes order = RowOrder(input, norm.first_axis, std::ssize(shape));
  const std::optional<Tensor> scale = planner.GetOptional(norm.scale);
  const std::optional<Tensor> bias = planner.GetOptional(norm.bias);
  const std::optional<Tensor> row_scale = AsRow(planner, scale, shape, norm.first_axis);
  const std::optional<Tensor> row_bias =
      row_scale ? AsRow(planner, bias, shape, norm.first_axis) : std::nullopt;

  Tensor result = planner.New(input.type, shape, order);
  const auto statistic = [&](ValueId output) -> std::optional<Tensor> {
    if (output == kNoValue) return std::nullopt;
    planner.Set(output, planner.New(TENON_FLOAT32, planner.Info(output).shape, order));
    return planner.Get(output);
  };
  planner.Normalize({planner.Dense(input, order), result,
                     ElementCount(Dims(shape).subspan(norm.first_axis)), norm.epsilon, row_scale,
                     row_bias, statistic(outputs[1]), statistic(outputs[2])});
  if (scale && !row_scale) result = planner.Combine(Binary::kMul, result, *scale);
  if (bias && !row_bias) result = planner.Combine(Binary::kAdd, result, *bias);
  planner.Set(outputs[0], result);
}

void PlanLayerNormNode(Planner& planner, const Node& node) {
  Normalize(planner,
            {node.inputs[0], node.Input(1), node.Input(2),
             FirstNormalizedAxis(planner.CallOf(node)), Epsilon(node)},
            {node.Output(0), node.Output(1), node.Output(2)});
}

std::string LayerNormObjection(const Node& node) {
  return node.Int("stash_type", TENON_FLOAT32) == TENON_FLOAT32 ? "" : "stash_type is not float32";
}

Tensor ScaleAndShift(Planner& planner, const Tensor& x, const ChannelAffine& affine) {
  Shape per_channel(std::max<size_t>(x.rank() - 1, 1), 1);
  per_channel[0] = affine.scale.count();
  const Tensor scaled =
      planner.Combine(Binary::kMul, x, planner.Reshape(affine.scale, per_channel));
  return planner.Combine(Binary::kAdd, scaled, planner.Reshape(affine.shift, per_channel));
}

void PlanBatchNorm(Planner& planner, const Node& node) {
  planner.Set(node.outputs[0], ScaleAndShift(planner, planner.Stored(node.inputs[0]),
                                             BatchNormAffine(planner, node, std::nullopt)));
}

void PlanInstanceNorm(Planner& planner, const Node& node) {
  const Tensor x = planner.Dense(planner.Stored(node.inputs[0]));
  const Tensor y = planner.New(x.type, x.shape());
  planner.Normalize({x, y, ElementCount(Dims(x.shape()).subspan(2)), Epsilon(node)});
  planner.Set(node.outputs[0],
              ScaleAndShift(planner, y, {planner.Input(node, 1), planner.Input(node, 2)}));
}

std::string BatchNormObjection(const Node& node) {
  return IsInferenceBatchNorm(node) ? "" : "only inference, with statistics per channel";
}

const PortableKernels kNormalizationKernels{
    {"BatchNormalization", kFloat32, PlanBatchNorm, 0b11111, BatchNormObjection},
    {"InstanceNormalization", kFloat32, PlanInstanceNorm},
    {"LayerNormalization", kFloat32, PlanLayerNormNode, 1, LayerNormObjection},
    {"Softmax", kFloat32, PlanSoftmax},
};

}  // namespace

void PlanLayerNorm(Planner& planner, const LayerNormMatch& match, ValueId output) {
  Normalize(planner, match, {output, kNoValue, kNoValue});
}

ChannelAffine BatchNormAffine(Planner& planner, const Node& node,
                              const std::optional<Tensor>& bias) {
  const Tensor variance =
      planner.Combine(Binary::kAdd, planner.Input(node, 4), planner.Scalar(Epsilon(node)));
  const Tensor scale = planner.Combine(Binary::kDiv, planner.Input(node, 1),
                                       planner.Activate({Unary::kSqrt}, variance));
  const Tensor centred =
      planner.Combine(Binary::kSub, bias ? *bias : planner.Scalar(0), planner.Input(node, 3));
  return {scale, planner.Combine(Binary::kAdd, planner.Combine(Binary::kMul, centred, scale),
                                 planner.Input(node, 2))};
}

}  // namespace tenon::sdk
