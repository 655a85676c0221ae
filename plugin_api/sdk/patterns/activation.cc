#include "tenon/sdk/patterns/activation.h"

#include <algorithm>
#include <array>
#include <numbers>

namespace tenon::sdk {
namespace {

// Returns x, if `value` is 1 + erf(x / sqrt(2)).
ValueId TakeOnePlusErf(Matcher& matcher, ValueId value) {
  constexpr float kRootOfTwo = std::numbers::sqrt2_v<float>;
  const Node* erf = matcher.Take(matcher.TakeWithScalar(value, "Add", 1), "Erf");
  if (erf == nullptr) return kNoValue;
  const ValueId x = matcher.TakeWithScalar(erf->inputs[0], "Div", kRootOfTwo);
  return x != kNoValue ? x : matcher.TakeWithScalar(erf->inputs[0], "Mul", 1 / kRootOfTwo);
}

// Returns x, if `value` is 1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3)).
ValueId TakeOnePlusTanh(Matcher& matcher, ValueId value) {
  constexpr float kFactor = std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  const Node* tanh = matcher.Take(matcher.TakeWithScalar(value, "Add", 1), "Tanh");
  if (tanh == nullptr) return kNoValue;
  const Node* sum = matcher.Take(matcher.TakeWithScalar(tanh->inputs[0], "Mul", kFactor), "Add");
  if (sum == nullptr) return kNoValue;
  const auto [x, cubic] = std::minmax(sum->inputs[0], sum->inputs[1]);
  return matcher.TakeWithScalar(matcher.TakeWithScalar(cubic, "Mul", 0.044715F), "Pow", 3) == x
             ? x
             : kNoValue;
}

// x * 0.5 * (one of those two), with the factors in any order.
template <ValueId (*kTakeCurve)(Matcher&, ValueId)>
ValueId TakeGelu(Matcher& matcher, const Node& product, size_t side) {
  const Node* inner = matcher.Take(product.inputs[side], "Mul");
  if (inner == nullptr) return kNoValue;
  std::array factors{inner->inputs[0], inner->inputs[1], product.inputs[1 - side]};
  std::sort(factors.begin(), factors.end());
  do {
    Matcher attempt = matcher;
    if (attempt.Scalar(factors[0]) == 0.5F && kTakeCurve(attempt, factors[1]) == factors[2]) {
      matcher = attempt;
      return factors[2];
    }
  } while (std::next_permutation(factors.begin(), factors.end()));
  return kNoValue;
}

ValueId TakeSilu(Matcher& matcher, const Node& product, size_t side) {
  const Node* sigmoid = matcher.Take(product.inputs[side], "Sigmoid");
  const ValueId x = product.inputs[1 - side];
  return sigmoid != nullptr && sigmoid->inputs[0] == x ? x : kNoValue;
}

}  // namespace

std::optional<ActivationMatch> MatchActivation(Matcher& matcher, ValueId output) {
  const Node* node = matcher.Producer(output);
  if (node == nullptr) return std::nullopt;
  if (const std::optional<Activation> single = ActivationOf(matcher.CallOf(*node))) {
    matcher.Take(output, node->op_type);
    return {{node->inputs[0], *single}};
  }
  if (!node->Is("Mul")) return std::nullopt;
  for (const auto& [kind, take] : {std::pair{Unary::kGelu, &TakeGelu<TakeOnePlusErf>},
                                   {Unary::kGeluTanh, &TakeGelu<TakeOnePlusTanh>},
                                   {Unary::kSilu, &TakeSilu}}) {
    for (const size_t side : {0, 1}) {
      Matcher attempt = matcher;
      attempt.Take(output, "Mul");
      const ValueId x = take(attempt, *node, side);
      if (x != kNoValue && attempt.Info(x).shape == attempt.Info(output).shape &&
          attempt.IsClosed(output)) {
        matcher = attempt;
        return {{x, {kind}}};
      }
    }
  }
  return std::nullopt;
}

}  // namespace tenon::sdk
