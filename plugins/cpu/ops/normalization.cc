#include "plugins/cpu/ops/normalization.h"

#include <algorithm>
#include <cmath>

#include "plugins/cpu/kernel.h"
#include "plugins/cpu/ops/elementwise.h"
#include "plugins/cpu/ops/fused.h"
#include "tenon/sdk/ops/normalization.h"

namespace tenon::cpu {
namespace {

// The tensor's own order, but with the axes [first, last) innermost and in sequence.
sdk::Axes RowOrder(const Tensor& tensor, int64_t first, int64_t last) {
  sdk::Axes order = tensor.layout.Order();
  std::erase_if(order, [&](int64_t axis) { return axis >= first && axis < last; });
  for (int64_t axis = first; axis < last; ++axis) order.push_back(axis);
  return order;
}

void PlanSoftmax(Planner& planner, const sdk::Node& node) {
  const auto [first, last] = sdk::SoftmaxAxes(planner.CallOf(node));
  const Tensor input = planner.Input(node, 0);
  const sdk::Axes order = RowOrder(input, first, last);
  const Tensor result = planner.New(TENON_FLOAT32, input.shape(), order);
  const int64_t width = sdk::ElementCount(input.layout.SelectRange(first, last).shape);
  planner.AddStep([width, rows = input.count() / width,
                   x = planner.Use<const float>(planner.Dense(input, order)),
                   y = planner.Use<float>(result)](const Frame& frame) {
    frame.pool.ForRanges(rows, width, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        frame.simd.rows.softmax(frame[x] + row * width, frame[y] + row * width, width, {});
      }
    });
  });
  planner.Set(node.outputs[0], result);
}

// A scale or bias as one dense row, or nothing if it is absent or differs from row to row.
std::optional<Tensor> AsRow(Planner& planner, const std::optional<Tensor>& operand,
                            const sdk::Shape& shape, int64_t first_axis) {
  if (!operand) return std::nullopt;
  const sdk::Layout layout = operand->layout.BroadcastTo(shape);
  const sdk::Dims row_strides = sdk::Dims(layout.strides).first(first_axis);
  if (std::count(row_strides.begin(), row_strides.end(), 0) != first_axis) return std::nullopt;
  return planner.Dense(operand->With(layout.SelectRange(first_axis, shape.size())));
}

// `outputs` are the result, the means and the inverse deviations.
void Normalize(Planner& planner, const sdk::LayerNormMatch& norm,
               const std::array<sdk::ValueId, 3>& outputs) {
  const Tensor input = planner.Get(norm.input);
  const sdk::Shape& shape = input.shape();
  const sdk::Axes order = RowOrder(input, norm.first_axis, std::ssize(shape));
  const std::optional<Tensor> scale = planner.GetOptional(norm.scale);
  const std::optional<Tensor> bias = planner.GetOptional(norm.bias);
  const std::optional<Tensor> row_scale = AsRow(planner, scale, shape, norm.first_axis);
  const std::optional<Tensor> row_bias =
      row_scale ? AsRow(planner, bias, shape, norm.first_axis) : std::nullopt;

  Tensor result = planner.New(TENON_FLOAT32, shape, order);
  std::array<Ref<float>, 2> statistics;
  for (const size_t i : {0, 1}) {
    if (outputs[i + 1] == sdk::kNoValue) continue;
    const Tensor statistic = planner.New(TENON_FLOAT32, planner.Info(outputs[i + 1]).shape, order);
    planner.Set(outputs[i + 1], statistic);
    statistics[i] = planner.Use<float>(statistic);
  }
  planner.AddStep([statistics, epsilon = norm.epsilon,
                   rows = sdk::ElementCount(sdk::Dims(shape).first(norm.first_axis)),
                   width = sdk::ElementCount(sdk::Dims(shape).subspan(norm.first_axis)),
                   x = planner.Use<const float>(planner.Dense(input, order)),
                   y = planner.Use<float>(result), gamma = planner.Use<const float>(row_scale),
                   beta = planner.Use<const float>(row_bias)](const Frame& frame) {
    frame.pool.ForRanges(rows, width, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const Moments moments =
            frame.simd.rows.layer_norm(frame[x] + row * width, frame[y] + row * width, width,
                                       frame[gamma], frame[beta], epsilon);
        if (float* means = frame[statistics[0]]) means[row] = moments.mean;
        if (float* factors = frame[statistics[1]]) factors[row] = moments.inverse_deviation;
      }
    });
  });
  if (scale && !row_scale) result = Combine(planner, sdk::Binary::kMul, result, *scale);
  if (bias && !row_bias) result = Combine(planner, sdk::Binary::kAdd, result, *bias);
  planner.Set(outputs[0], result);
}

void PlanLayerNormNode(Planner& planner, const sdk::Node& node) {
  Normalize(planner,
            {node.inputs[0], node.Input(1), node.Input(2),
             sdk::FirstNormalizedAxis(planner.CallOf(node)), sdk::Epsilon(node)},
            {node.Output(0), node.Output(1), node.Output(2)});
}

std::string LayerNormObjection(const sdk::Node& node) {
  return node.Int("stash_type", TENON_FLOAT32) == TENON_FLOAT32 ? "" : "stash_type is not float32";
}

void PlanBatchNorm(Planner& planner, const sdk::Node& node) {
  const Tensor x = planner.Input(node, 0);
  const ChannelAffine affine = BatchNormAffine(planner, node, std::nullopt);
  sdk::Shape per_channel(std::max<size_t>(x.rank() - 1, 1), 1);
  per_channel[0] = affine.scale.count();
  const Tensor scaled =
      Combine(planner, sdk::Binary::kMul, x, planner.Reshape(affine.scale, per_channel));
  planner.Set(node.outputs[0], Combine(planner, sdk::Binary::kAdd, scaled,
                                       planner.Reshape(affine.shift, per_channel)));
}

std::string BatchNormObjection(const sdk::Node& node) {
  return sdk::IsInferenceBatchNorm(node) ? "" : "only inference, with statistics per channel";
}

const KernelFamily kFamily{
    {"BatchNormalization", kFloat32, PlanBatchNorm, 0b11111, BatchNormObjection},
    {"LayerNormalization", kFloat32, PlanLayerNormNode, 1, LayerNormObjection},
    {"Softmax", kFloat32, PlanSoftmax},
};

}  // namespace

void PlanLayerNorm(Planner& planner, const sdk::LayerNormMatch& match, sdk::ValueId output) {
  Normalize(planner, match, {output, sdk::kNoValue, sdk::kNoValue});
}

ChannelAffine BatchNormAffine(Planner& planner, const sdk::Node& node,
                              const std::optional<Tensor>& bias) {
  const sdk::Shape& channels = planner.Info(node.inputs[1]).shape;
  ChannelAffine affine{planner.New(TENON_FLOAT32, channels), planner.New(TENON_FLOAT32, channels)};
  const auto input = [&](size_t index) {
    return planner.Use<const float>(planner.Dense(planner.Input(node, index)));
  };
  planner.AddStep([count = channels[0], epsilon = sdk::Epsilon(node), gamma = input(1),
                   beta = input(2), mean = input(3), variance = input(4),
                   earlier = planner.Use<const float>(bias),
                   scale = planner.Use<float>(affine.scale),
                   shift = planner.Use<float>(affine.shift)](const Frame& frame) {
    const float* added = frame[earlier];
    for (int64_t i = 0; i < count; ++i) {
      const float factor = frame[gamma][i] / std::sqrt(frame[variance][i] + epsilon);
      frame[scale][i] = factor;
      frame[shift][i] =
          ((added != nullptr ? added[i] : 0) - frame[mean][i]) * factor + frame[beta][i];
    }
  });
  return affine;
}

}  // namespace tenon::cpu
