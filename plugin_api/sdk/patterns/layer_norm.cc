#include "tenon/sdk/patterns/layer_norm.h"

#include <algorithm>

#include "tenon/sdk/ops/reduce.h"

namespace tenon::sdk {
namespace {

// The first reduced axis, if the mean spans all axes from there on and keeps them.
std::optional<int64_t> TrailingAxes(const Matcher& matcher, const Node& mean) {
  const std::vector<bool> reduced = ReducedAxes(matcher.CallOf(mean));
  const auto first = std::find(reduced.begin(), reduced.end(), true);
  if (first == reduced.end() || !std::is_sorted(reduced.begin(), reduced.end()) ||
      matcher.Info(mean.outputs[0]).rank() != reduced.size()) {
    return std::nullopt;
  }
  return first - reduced.begin();
}

ValueId TakeSquare(Matcher& matcher, ValueId value) {
  if (const auto power = matcher.TakeWithScalar(value, "Pow")) {
    return power->second == 2 ? power->first : kNoValue;
  }
  const Node* product = matcher.Take(value, "Mul");
  return product != nullptr && product->inputs[0] == product->inputs[1] ? product->inputs[0]
                                                                        : kNoValue;
}

std::optional<LayerNormMatch> TakeStandardized(Matcher& matcher, ValueId value) {
  const Node* quotient = matcher.Take(value, "Div");
  if (quotient == nullptr) return std::nullopt;
  const Node* difference = matcher.Take(quotient->inputs[0], "Sub");
  const Node* root = matcher.Take(quotient->inputs[1], "Sqrt");
  if (difference == nullptr || root == nullptr) return std::nullopt;
  const Node* mean = matcher.Take(difference->inputs[1], "ReduceMean");
  const auto epsilon = matcher.TakeWithScalar(root->inputs[0], "Add");
  if (mean == nullptr || !epsilon || mean->inputs[0] != difference->inputs[0]) return std::nullopt;
  const Node* variance = matcher.Take(epsilon->first, "ReduceMean");
  if (variance == nullptr || TakeSquare(matcher, variance->inputs[0]) != quotient->inputs[0]) {
    return std::nullopt;
  }
  const std::optional<int64_t> axis = TrailingAxes(matcher, *mean);
  if (!axis || axis != TrailingAxes(matcher, *variance)) return std::nullopt;
  return {{mean->inputs[0], kNoValue, kNoValue, *axis, epsilon->second}};
}

}  // namespace

std::optional<LayerNormMatch> MatchLayerNorm(Matcher& matcher, ValueId output) {
  for (const size_t sum_side : {0, 1}) {
    for (const size_t product_side : {0, 1}) {
      Matcher attempt = matcher;
      const Node* sum = attempt.Take(output, "Add");
      if (sum == nullptr) return std::nullopt;
      const Node* product = attempt.Take(sum->inputs[sum_side], "Mul");
      if (product == nullptr) continue;
      auto match = TakeStandardized(attempt, product->inputs[product_side]);
      if (!match) continue;
      match->scale = product->inputs[1 - product_side];
      match->bias = sum->inputs[1 - sum_side];
      if (attempt.Info(match->input).shape == attempt.Info(output).shape &&
          !attempt.Collects(match->scale) && !attempt.Collects(match->bias) &&
          attempt.IsClosed(output)) {
        matcher = attempt;
        return match;
      }
    }
  }
  return std::nullopt;
}

}  // namespace tenon::sdk
