#include "tenon/sdk/ops/unary.h"

#include <limits>
#include <utility>

namespace tenon::sdk {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

constexpr std::pair<std::string_view, Activation> kWithoutAttributes[] = {
    {"Abs", {Unary::kAbs}},
    {"Ceil", {Unary::kCeil}},
    {"Erf", {Unary::kErf}},
    {"Exp", {Unary::kExp}},
    {"Floor", {Unary::kFloor}},
    {"HardSwish", {Unary::kHardSwish}},
    {"Log", {Unary::kLog}},
    {"Neg", {Unary::kNeg}},
    {"Reciprocal", {Unary::kReciprocal}},
    {"Relu", {Unary::kClamp, 0, kInfinity}},
    {"Sigmoid", {Unary::kSigmoid}},
    {"Sqrt", {Unary::kSqrt}},
    {"Tanh", {Unary::kTanh}},
};

std::optional<float> ClipBound(const Call& call, size_t input, const char* name, float absent) {
  if (!call.Has(input)) return call.node.Float(name, absent);
  if (!call[input].contents) return std::nullopt;
  return static_cast<float>(call[input].Doubles().front());
}

Outputs Predicate(const Call& call) { return {{TENON_BOOL, call[0].shape}}; }

Outputs InferClip(const Call& call) {
  call.RequireSameTypes();
  for (const size_t bound : {1, 2}) {
    if (!call.Has(bound)) continue;
    Require(call[bound].count() == 1, "a bound must be a scalar, not ", call[bound].shape);
  }
  return SameAsInput(call);
}

Outputs InferCast(const Call& call) {
  return {{static_cast<ElementType>(call.node.Int("to", TENON_UNDEFINED)), call[0].shape}};
}

std::vector<int64_t> EvaluateCast(const Call& call, const TensorInfo& /*output*/) {
  return call[0].Ints();
}

Outputs InferBitCast(const Call& call) {
  Outputs outputs = InferCast(call);
  Require(
      ElementBits(outputs[0].type) == ElementBits(call[0].type) && outputs[0].type != TENON_STRING,
      "cannot read ", TypeName(call[0].type), " as ", TypeName(outputs[0].type));
  return outputs;
}

Outputs InferDropout(const Call& call) {
  return {{call[0].type, call[0].shape},
          {call.node.version < 10 ? call[0].type : TENON_BOOL, call[0].shape}};
}

const OperatorFamily kUnaryFamily{
    {"Acos", 7, SameAsInput},
    {"Acosh", 9, SameAsInput},
    {"Asin", 7, SameAsInput},
    {"Asinh", 9, SameAsInput},
    {"Atan", 7, SameAsInput},
    {"Atanh", 9, SameAsInput},
    {"BitCast", 26, InferBitCast},
    {"BitwiseNot", 18, SameAsInput},
    {"Celu", 12, SameAsInput},
    {"Cos", 7, SameAsInput},
    {"Cosh", 9, SameAsInput},
    {"Dropout", 7, InferDropout, 0b100},
    {"Elu", 6, SameAsInput},
    {"IsInf", 10, Predicate},
    {"Mish", 18, SameAsInput},
    {"Round", 11, SameAsInput},
    {"Selu", 6, SameAsInput},
    {"Shrink", 9, SameAsInput},
    {"Sign", 9, SameAsInput},
    {"Sin", 7, SameAsInput},
    {"Sinh", 9, SameAsInput},
    {"Softplus", 1, SameAsInput},
    {"Softsign", 1, SameAsInput},
    {"Tan", 7, SameAsInput},
    {"ThresholdedRelu", 10, SameAsInput},
    {"Abs", 6, SameAsInput},
    {"Cast", 6, InferCast, 0, EvaluateCast},
    {"Ceil", 6, SameAsInput},
    {"Clip", 6, InferClip},
    {"Erf", 9, SameAsInput},
    {"Exp", 6, SameAsInput},
    {"Floor", 6, SameAsInput},
    {"Gelu", 20, SameAsInput},
    {"HardSigmoid", 6, SameAsInput},
    {"HardSwish", 14, SameAsInput},
    {"IsNaN", 9, Predicate},
    {"LeakyRelu", 6, SameAsInput},
    {"Log", 6, SameAsInput},
    {"Neg", 6, SameAsInput},
    {"Not", 1, Predicate},
    {"Reciprocal", 6, SameAsInput},
    {"Relu", 6, SameAsInput},
    {"Sigmoid", 6, SameAsInput},
    {"Sqrt", 6, SameAsInput},
    {"Tanh", 6, SameAsInput},
};

}  // namespace

std::optional<Activation> ActivationOf(const Call& call) {
  const Node& node = call.node;
  for (const auto& [op_type, activation] : kWithoutAttributes) {
    if (node.Is(op_type)) return activation;
  }
  if (node.Is("LeakyRelu")) return {{Unary::kLeakyRelu, node.Float("alpha", 0.01F)}};
  if (node.Is("HardSigmoid")) {
    return {{Unary::kHardSigmoid, node.Float("alpha", 0.2F), node.Float("beta", 0.5F)}};
  }
  if (node.Is("Gelu")) {
    const std::string form = node.String("approximate", "none");
    Require(form == "none" || form == "tanh", "approximate is '", form, "', not 'none' or 'tanh'");
    return {{form == "tanh" ? Unary::kGeluTanh : Unary::kGelu}};
  }
  if (node.Is("Clip")) {
    const std::optional<float> low = ClipBound(call, 1, "min", -kInfinity);
    const std::optional<float> high = ClipBound(call, 2, "max", kInfinity);
    if (low && high) return {{Unary::kClamp, *low, *high}};
  }
  return std::nullopt;
}

}  // namespace tenon::sdk
