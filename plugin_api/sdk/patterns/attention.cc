#include "tenon/sdk/patterns/attention.h"

#include <cmath>

#include "tenon/sdk/ops/normalization.h"

namespace tenon::sdk {
namespace {

// Looks through a multiplication or division by a scalar that nothing else needs.
ValueId TakeScale(Matcher& matcher, ValueId value, ValueId output, float& scale) {
  for (const bool divides : {false, true}) {
    Matcher attempt = matcher;
    const auto scaled = attempt.TakeWithScalar(value, divides ? "Div" : "Mul");
    if (!scaled || !attempt.IsClosed(output)) continue;
    const float factor = divides ? 1 / scaled->second : scaled->second;
    if (!std::isnormal(factor)) continue;
    matcher = attempt;
    scale = factor;
    return scaled->first;
  }
  return value;
}

// Returns p, if `value` is Where(IsNaN(p), 0, p).
ValueId TakeNanToZero(Matcher& matcher, ValueId value) {
  const Node* where = matcher.Take(value, "Where");
  if (where == nullptr || matcher.Scalar(where->inputs[1]) != 0.0F) return kNoValue;
  const Node* test = matcher.Take(where->inputs[0], "IsNaN");
  const ValueId p = where->inputs[2];
  return test != nullptr && test->inputs[0] == p &&
                 matcher.Info(p).shape == matcher.Info(value).shape
             ? p
             : kNoValue;
}

bool TakeScores(Matcher& matcher, AttentionMatch& match, ValueId scores, ValueId output) {
  const Node* product =
      matcher.Take(TakeScale(matcher, scores, output, match.score_scale), "MatMul");
  if (product == nullptr) return false;
  match.query = TakeScale(matcher, product->inputs[0], output, match.query_scale);
  match.key = TakeScale(matcher, product->inputs[1], output, match.key_scale);
  for (const ValueId operand : {match.query, match.key, match.value}) {
    const TensorInfo& info = matcher.Info(operand);
    if (info.rank() < 2 || info.count() == 0 || matcher.Collects(operand)) return false;
  }
  // Constant keys or values are weights, which providers pack for a plain product.
  if (matcher.IsConstant(match.key) || matcher.IsConstant(match.value)) return false;
  return !matcher.Collects(match.mask) && matcher.IsClosed(output);
}

}  // namespace

std::optional<AttentionMatch> MatchAttention(Matcher& matcher, ValueId output) {
  Matcher tail = matcher;
  const Node* mix = tail.Take(output, "MatMul");
  if (mix == nullptr) return std::nullopt;
  AttentionMatch match{.value = mix->inputs[1]};
  ValueId weights = mix->inputs[0];
  if (const Node* node = tail.Producer(weights); node != nullptr && node->Is("Where")) {
    weights = TakeNanToZero(tail, weights);
    match.nan_to_zero = true;
  }
  // Models that take the softmax in float32 whatever their own type cast back from it.
  if (const Node* cast = tail.Producer(weights); cast != nullptr && cast->Is("Cast") &&
                                                 cast->Int("to", 0) == TENON_FLOAT32 &&
                                                 tail.Info(cast->inputs[0]).type == TENON_FLOAT32) {
    weights = tail.Take(weights, "Cast")->inputs[0];
  }
  const Node* softmax = tail.Take(weights, "Softmax");
  if (softmax == nullptr) return std::nullopt;
  const Shape& shape = tail.Info(weights).shape;
  if (SoftmaxAxes(tail.CallOf(*softmax)).first != std::ssize(shape) - 1) return std::nullopt;

  const Node* sum = tail.Take(softmax->inputs[0], "Add");
  for (size_t side = 0; side < (sum != nullptr ? 2 : 1); ++side) {
    Matcher attempt = tail;
    AttentionMatch candidate = match;
    const ValueId scores = sum != nullptr ? sum->inputs[side] : softmax->inputs[0];
    if (sum != nullptr) candidate.mask = sum->inputs[1 - side];
    if (attempt.Info(scores).shape == shape && TakeScores(attempt, candidate, scores, output)) {
      matcher = attempt;
      return candidate;
    }
  }
  return std::nullopt;
}

}  // namespace tenon::sdk
