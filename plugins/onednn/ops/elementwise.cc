// The planner's element-wise loops.

#include "tenon/sdk/planning/kernels/elementwise.h"

#include <cmath>

#include "plugins/onednn/ops/activation.h"
#include "plugins/onednn/planner.h"

namespace tenon::onednn {
namespace {

using dnnl::algorithm;

// Below this, a plain loop is done before a primitive has started.
constexpr int64_t kMinElements = 256;

std::optional<algorithm> AlgorithmOf(sdk::Binary op) {
  switch (op) {
    case sdk::Binary::kAdd:
      return algorithm::binary_add;
    case sdk::Binary::kSub:
      return algorithm::binary_sub;
    case sdk::Binary::kMul:
      return algorithm::binary_mul;
    case sdk::Binary::kDiv:
      return algorithm::binary_div;
    default:
      return std::nullopt;
  }
}

// For what oneDNN lacks, and for its logarithm, which is off by 3e-6.
sdk::MapLoop PlainLoop(const sdk::Activation& function) {
  switch (function.kind) {
    case sdk::Unary::kCeil:
      return sdk::EachElement<float>([](float x) { return std::ceil(x); });
    case sdk::Unary::kErf:
      return sdk::EachElement<float>([](float x) { return std::erf(x); });
    case sdk::Unary::kFloor:
      return sdk::EachElement<float>([](float x) { return std::floor(x); });
    case sdk::Unary::kLog:
      return sdk::EachElement<float>([](float x) { return std::log(x); });
    default:  // A clamp whose bounds are crossed.
      return sdk::EachElement<float>([high = function.beta](float /*x*/) { return high; });
  }
}

// `full` has the result's shape. Nothing if oneDNN would be slow at it.
std::optional<Tensor> TryBinary(Planner& planner, algorithm kind, const Tensor& full,
                                const Tensor& other) {
  const sdk::Axes order = full.layout.Order();
  sdk::Shape shape = other.shape();
  shape.insert(shape.begin(), full.rank() - shape.size(), 1);
  // In memory order and with neighbouring axes joined, most broadcasts are one that oneDNN knows.
  std::array layouts{sdk::Layout::Dense(full.shape(), order).Select(order),
                     sdk::Layout::Dense(shape, order).BroadcastTo(full.shape()).Select(order)};
  sdk::Coalesce(layouts);
  if (layouts[0].rank() > DNNL_MAX_NDIMS) return std::nullopt;
  sdk::Shape other_sizes = layouts[1].shape;
  for (size_t axis = 0; axis < other_sizes.size(); ++axis) {
    if (layouts[1].strides[axis] == 0) other_sizes[axis] = 1;
  }
  const Desc whole = DescOf(full.type, layouts[0]);
  const dnnl::binary::primitive_desc descriptor(planner.engine(), kind, whole,
                                                DescOf(other.type, sdk::Layout::Dense(other_sizes)),
                                                whole, Attributes(), /*allow_empty=*/true);
  if (!IsFast(descriptor)) return std::nullopt;
  Tensor y = planner.New(full.type, full.shape(), order);
  planner.AddPrimitive(descriptor,
                       {{DNNL_ARG_SRC_0, planner.Dense(full, order)},
                        {DNNL_ARG_SRC_1, planner.Dense(other.BroadcastTo(shape), order)},
                        {DNNL_ARG_DST, y}});
  return y;
}

}  // namespace

std::optional<Eltwise> EltwiseOf(const sdk::Activation& function) {
  const auto [kind, alpha, beta] = function;
  using enum sdk::Unary;
  switch (kind) {
    case kAbs:
      return {{algorithm::eltwise_abs}};
    case kClamp:
      if (alpha == 0 && std::isinf(beta) && beta > 0) return {{algorithm::eltwise_relu}};
      return alpha <= beta ? std::optional<Eltwise>({algorithm::eltwise_clip, alpha, beta})
                           : std::nullopt;
    case kExp:
      return {{algorithm::eltwise_exp}};
    case kGelu:
      return {{algorithm::eltwise_gelu_erf}};
    case kGeluTanh:
      return {{algorithm::eltwise_gelu_tanh}};
    case kHardSigmoid:
      return {{algorithm::eltwise_hardsigmoid, alpha, beta}};
    case kHardSwish:
      return {{algorithm::eltwise_hardswish, 1.0F / 6, 0.5F}};
    case kLeakyRelu:
      return {{algorithm::eltwise_relu, alpha}};

    case kNeg:
      return {{algorithm::eltwise_linear, -1, -0.0F}};
    case kReciprocal:
      return {{algorithm::eltwise_pow, 1, -1}};
    case kSigmoid:
      return {{algorithm::eltwise_logistic}};
    case kSilu:
      return {{algorithm::eltwise_swish, 1}};
    case kSqrt:
      return {{algorithm::eltwise_sqrt}};
    case kTanh:
      return {{algorithm::eltwise_tanh}};
    default:
      return std::nullopt;
  }
}

Tensor Planner::Activate(const sdk::Activation& function, const Tensor& x) {
  if (function.kind == sdk::Unary::kIdentity) return x;
  const std::optional<Eltwise> eltwise = EltwiseOf(function);
  if (!eltwise) return sdk::Map(*this, Cast(x, TENON_FLOAT32), TENON_FLOAT32, PlainLoop(function));
  const sdk::Axes order = x.layout.Order();
  Tensor y = New(x.type, x.shape(), order);
  const Desc flat = DescOf(x.type, sdk::Layout::Dense({x.count()}));
  std::vector<Operand> operands{{DNNL_ARG_SRC, Dense(x, order)}, {DNNL_ARG_DST, y}};
  dnnl::post_ops post_ops;
  if (function.kind == sdk::Unary::kExp) {
    // oneDNN's e^NaN is infinite. Taking the larger of e^x and x changes only that.
    post_ops.append_binary(algorithm::binary_max, flat);
    operands.push_back({DNNL_ARG_ATTR_MULTIPLE_POST_OP(0) | DNNL_ARG_SRC_1, operands[0].tensor});
  }
  AddPrimitive(dnnl::eltwise_forward::primitive_desc(engine(), dnnl::prop_kind::forward_inference,
                                                     eltwise->algorithm, flat, flat, eltwise->alpha,
                                                     eltwise->beta, Attributes(post_ops)),
               operands);
  return y;
}

Tensor Planner::Combine(sdk::Binary op, const Tensor& a, const Tensor& b) {
  if (a.type != TENON_FLOAT32 && a.type != TENON_BFLOAT16) return sdk::Planner::Combine(op, a, b);
  const sdk::Shape shape = sdk::Broadcast(a.shape(), b.shape());
  const bool swaps = a.shape() != shape && (op == sdk::Binary::kAdd || op == sdk::Binary::kMul);
  const std::optional<algorithm> kind = AlgorithmOf(op);
  if (kind && (swaps ? b : a).shape() == shape && sdk::ElementCount(shape) >= kMinElements) {
    if (const std::optional<Tensor> y = TryBinary(*this, *kind, swaps ? b : a, swaps ? a : b))
      return *y;
  }
  return sdk::Planner::Combine(op, Cast(a, TENON_FLOAT32), Cast(b, TENON_FLOAT32));
}

}  // namespace tenon::onednn
