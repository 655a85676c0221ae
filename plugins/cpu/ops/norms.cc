// Reductions and normalisations that are made of the planner's own loops.

#include "plugins/cpu/kernel.h"
#include "tenon/sdk/ops/normalization.h"
#include "tenon/sdk/planning/kernels/reduce.h"

namespace tenon::cpu {
namespace {

using enum sdk::Binary;
using sdk::Reduction;
using sdk::Unary;
using Mask = std::vector<bool>;

Tensor Sum(Planner& planner, const Tensor& x, const Mask& axes) {
  return sdk::ReduceAxes(planner, Reduction::kSum, x, axes);
}

Tensor Norm(Planner& planner, const Tensor& x, const Mask& axes, int64_t order) {
  sdk::Require(order >= 1, "p is ", order);
  const auto size = [&] {
    return sdk::Contains(kIntegers, x.type)
               ? planner.Combine(kMax, x, planner.Combine(kSub, planner.Scalar(0, x.type), x))
               : planner.Activate({Unary::kAbs}, x);
  };
  if (order == 1) {
    return Sum(planner, sdk::Contains(sdk::SetOf(TENON_UINT32, TENON_UINT64), x.type) ? x : size(),
               axes);
  }
  if (order == 2)
    return planner.Activate({Unary::kSqrt}, Sum(planner, planner.Combine(kMul, x, x), axes));
  const auto power = static_cast<double>(order);
  return planner.Combine(
      kPow, Sum(planner, planner.Combine(kPow, size(), planner.Scalar(power, x.type)), axes),
      planner.Scalar(1 / power, x.type));
}

// The largest element, or a finite number in place of an infinite one, and the input less that.
std::pair<Tensor, Tensor> Shifted(Planner& planner, const Tensor& x, const Mask& axes) {
  const double limit = x.type == TENON_FLOAT32 ? std::numeric_limits<float>::max()
                                               : std::numeric_limits<double>::max();
  const Tensor largest = sdk::ReduceAxes(planner, Reduction::kMax, x, axes);
  const Tensor shift =
      planner.Combine(kMax, planner.Combine(kMin, largest, planner.Scalar(limit, x.type)),
                      planner.Scalar(-limit, x.type));
  return {shift, planner.Combine(kSub, x, shift)};
}

Tensor LogSumExp(Planner& planner, const Tensor& x, const Mask& axes) {
  return planner.Activate({Unary::kLog}, Sum(planner, planner.Activate({Unary::kExp}, x), axes));
}

Tensor Reduced(Planner& planner, const sdk::Node& node, const Tensor& x, const Mask& axes) {
  if (node.Is("ReduceL1") || node.Is("ReduceL2"))
    return Norm(planner, x, axes, node.Is("ReduceL1") ? 1 : 2);
  if (node.Is("GlobalLpPool")) return Norm(planner, x, axes, node.Int("p", 2));
  if (node.Is("ReduceSumSquare")) return Sum(planner, planner.Combine(kMul, x, x), axes);
  if (node.Is("ReduceLogSum")) return planner.Activate({Unary::kLog}, Sum(planner, x, axes));
  if (node.Is("ReduceLogSumExp")) {
    const auto [shift, rest] =
        Shifted(planner, x.type == TENON_FLOAT32 ? x : planner.Cast(x, TENON_FLOAT64), axes);
    return planner.Combine(kAdd, LogSumExp(planner, rest, axes), shift);
  }
  if (x.type != TENON_BOOL) return sdk::ReduceAxes(planner, sdk::ReductionOf(node), x, axes);
  return sdk::ReduceAxes(planner, sdk::ReductionOf(node), planner.Cast(x, TENON_UINT8), axes);
}

void PlanReduction(Planner& planner, const sdk::Node& node) {
  const sdk::TensorInfo& info = planner.Info(node.outputs[0]);
  const Tensor y =
      Reduced(planner, node, planner.Input(node, 0), sdk::ReducedAxes(planner.CallOf(node)));
  planner.Set(node.outputs[0], planner.Reshape(planner.Cast(y, info.type), info.shape));
}

void PlanSoftmax(Planner& planner, const sdk::Node& node) {
  const Tensor x = planner.Input(node, 0);
  if (node.Is("Softmax") && x.type == TENON_FLOAT32) return PlanPortable(planner, node);
  const auto [first, last] = sdk::SoftmaxAxes(planner.CallOf(node));
  if (x.type == TENON_FLOAT32 && std::cmp_equal(last, x.rank())) {
    const Tensor y = planner.New(x.type, x.shape());
    planner.Softmax(planner.Dense(x), y, sdk::ElementCount(sdk::Dims(x.shape()).subspan(first)),
                    /*takes_logarithm=*/true);
    return planner.Set(node.outputs[0], y);
  }
  Mask axes(x.rank());
  std::fill(axes.begin() + first, axes.begin() + last, true);
  const Tensor rest = Shifted(planner, x, axes).second;
  const Tensor logarithm = planner.Combine(kSub, rest, LogSumExp(planner, rest, axes));
  planner.Set(node.outputs[0],
              node.Is("Softmax") ? planner.Activate({Unary::kExp}, logarithm) : logarithm);
}

void PlanLpNormalization(Planner& planner, const sdk::Node& node) {
  const Tensor x = planner.Input(node, 0);
  const Tensor norm =
      Norm(planner, x, sdk::AxisMask(sdk::Axes{node.Int("axis", -1)}, x.rank()), node.Int("p", 2));
  // A row of zeros stays one.
  const Tensor is_zero =
      planner.Cast(planner.Combine(kEqual, norm, planner.Scalar(0, x.type)), x.type);
  planner.Set(node.outputs[0], planner.Combine(kDiv, x, planner.Combine(kAdd, norm, is_zero)));
}

void PlanLocalResponse(Planner& planner, const sdk::Node& node) {
  const Tensor x = planner.Input(node, 0);
  const int64_t size = node.Int("size", 0);
  sdk::Require(x.rank() >= 2 && size >= 1, "the input ", x.shape(), " does not fit size ", size);
  const int64_t channels = x.shape()[1];
  const int64_t before = std::min((size - 1) / 2, channels);
  const int64_t span = before + 1 + std::min(size / 2, channels);
  sdk::Shape shape = x.shape();
  shape[1] += span - 1;
  const Tensor squares = planner.New(x.type, shape, x.layout.Order());
  const auto from = [&](int64_t start) {
    return squares.With(squares.layout.Slice(1, start, channels));
  };
  planner.Copy(planner.Scalar(0, x.type), squares);
  planner.Copy(planner.Combine(kMul, x, x), from(before));
  Tensor sum = from(0);
  for (int64_t start = 1; start < span; ++start) sum = planner.Combine(kAdd, sum, from(start));
  const auto with = [&](sdk::Binary op, const Tensor& a, double b) {
    return planner.Combine(op, a, planner.Scalar(b, x.type));
  };
  const Tensor base =
      with(kAdd, with(kMul, sum, node.Float("alpha", 1e-4F) / static_cast<double>(size)),
           node.Float("bias", 1));
  const Tensor factor = planner.Activate(
      {Unary::kExp}, with(kMul, planner.Activate({Unary::kLog}, base), -node.Float("beta", 0.75F)));
  planner.Set(node.outputs[0], planner.Combine(kMul, x, factor));
}

// In any type, for what the vector kernels do not cover.
struct Standardized {
  Standardized(Planner& planner, const sdk::Node& node, const Tensor& x, const Mask& axes)
      : mean(sdk::ReduceAxes(planner, Reduction::kMean, x, axes)),
        y(planner.Combine(kSub, x, mean)),
        variance(sdk::ReduceAxes(planner, Reduction::kMean, planner.Combine(kMul, y, y), axes)) {
    Divide(planner, node);
  }
  Standardized(Planner& planner, const sdk::Node& node, const Tensor& x, const Tensor& given_mean,
               Tensor given_variance)
      : mean(given_mean), y(planner.Combine(kSub, x, mean)), variance(std::move(given_variance)) {
    Divide(planner, node);
  }

  void Divide(Planner& planner, const sdk::Node& node) {
    const Tensor deviation = planner.Activate(
        {Unary::kSqrt},
        planner.Combine(kAdd, variance, planner.Scalar(sdk::Epsilon(node), y.type)));
    inverse_deviation = planner.Activate({Unary::kReciprocal}, deviation);
    y = planner.Combine(kDiv, y, deviation);
  }

  Tensor mean;
  Tensor y;
  Tensor variance;
  Tensor inverse_deviation;
};

void PlanLayerNorm(Planner& planner, const sdk::Node& node) {
  const Tensor x = planner.Input(node, 0);
  if (x.type == TENON_FLOAT32) return PlanPortable(planner, node);
  Mask axes(x.rank());
  std::fill(axes.begin() + sdk::FirstNormalizedAxis(planner.CallOf(node)), axes.end(), true);
  const Standardized result(planner, node, x, axes);
  const Tensor y = planner.Combine(kMul, result.y, planner.Input(node, 1));
  planner.Set(node.outputs[0], node.Input(2) != sdk::kNoValue
                                   ? planner.Combine(kAdd, y, planner.Input(node, 2))
                                   : y);
  planner.Set(node.Output(1), planner.Cast(result.mean, TENON_FLOAT32));
  planner.Set(node.Output(2), planner.Cast(result.inverse_deviation, TENON_FLOAT32));
}

void PlanChannelNorm(Planner& planner, const sdk::Node& node) {
  const Tensor x = planner.Input(node, 0);
  const bool is_batch = node.Is("BatchNormalization");
  const bool trains = is_batch && (node.outputs.size() > 1 || node.Int("training_mode", 0) != 0);
  const bool is_spatial = node.Int("spatial", 1) != 0;
  const auto is_float32 = [&](sdk::ValueId id) { return planner.Info(id).type == TENON_FLOAT32; };
  if (!trains && is_spatial && std::ranges::all_of(node.inputs, is_float32))
    return PlanPortable(planner, node);
  sdk::Shape per_channel(x.rank(), 1);
  Mask axes(x.rank(), true);
  axes[0] = is_batch;
  for (size_t axis = 1; axis < x.rank() && (axis == 1 || !is_spatial); ++axis) {
    per_channel[axis] = x.shape()[axis];
    axes[axis] = false;
  }
  const auto operand = [&](size_t input) {
    return planner.Reshape(planner.Cast(planner.Input(node, input), x.type), per_channel);
  };
  const Standardized result = is_batch && !trains
                                  ? Standardized(planner, node, x, operand(3), operand(4))
                                  : Standardized(planner, node, x, axes);
  planner.Set(node.outputs[0],
              planner.Combine(kAdd, planner.Combine(kMul, result.y, operand(1)), operand(2)));
  const double momentum = node.Float("momentum", 0.9F);
  for (size_t i = 1; i < node.outputs.size(); ++i) {
    if (node.outputs[i] == sdk::kNoValue) continue;
    Tensor value = i % 2 == 1 ? result.mean : result.variance;
    if (i < 3) {
      value = planner.Combine(
          kAdd, planner.Combine(kMul, operand(2 + i), planner.Scalar(momentum, x.type)),
          planner.Combine(kMul, value, planner.Scalar(1 - momentum, x.type)));
    }
    const sdk::TensorInfo& info = planner.Info(node.outputs[i]);
    planner.Set(node.outputs[i], planner.Reshape(planner.Cast(value, info.type), info.shape));
  }
}

const KernelFamily kFamily{
    {"BatchNormalization", kReals, PlanChannelNorm, 0b11111},
    {"GlobalAveragePool", kReals, PlanReduction},
    {"GlobalLpPool", kReals, PlanReduction},
    {"GlobalMaxPool", kReals, PlanReduction},
    {"InstanceNormalization", kReals, PlanChannelNorm},
    {"LayerNormalization", kReals, PlanLayerNorm},
    {"LogSoftmax", kReals, PlanSoftmax},
    {"LpNormalization", kReals, PlanLpNormalization},
    {"LRN", kReals, PlanLocalResponse},
    {"ReduceL1", kNumbers, PlanReduction},
    {"ReduceL2", kNumbers, PlanReduction},
    {"ReduceLogSum", kNumbers, PlanReduction},
    {"ReduceLogSumExp", kNumbers, PlanReduction},
    {"ReduceMax", kNumbers | sdk::kBool, PlanReduction},
    {"ReduceMin", kNumbers | sdk::kBool, PlanReduction},
    {"ReduceProd", kNumbers, PlanReduction},
    {"ReduceSumSquare", kNumbers, PlanReduction},
    {"Softmax", kReals, PlanSoftmax},
};

}  // namespace
}  // namespace tenon::cpu
