#include "tenon/sdk/patterns/epilogue.h"

#include <algorithm>

#include "tenon/sdk/ops/normalization.h"
#include "tenon/sdk/patterns/activation.h"

namespace tenon::sdk {
namespace {

constexpr const char* kBlockedProduct = "com.microsoft.MatMulNBits";

// If `value` is a sum of two, tries `take(matcher, match, term, other_term)` both ways round. The
// later producer goes first, since its operands are the likelier to be in the cache.
template <class Take>
bool TakeSum(Matcher& matcher, EpilogueMatch& match, ValueId value, const Take& take) {
  const Node* sum = matcher.Producer(value);
  if (sum == nullptr || !(sum->Is("Add") || sum->Is("Sum")) || sum->inputs.size() != 2)
    return false;
  const auto [early, late] = std::minmax(sum->inputs[0], sum->inputs[1]);
  if (early == late) return false;
  for (const auto& [term, other] : {std::pair{late, early}, {early, late}}) {
    Matcher attempt = matcher;
    EpilogueMatch candidate = match;
    attempt.Take(value, sum->op_type);
    if (attempt.Info(term).shape == attempt.Info(value).shape &&
        take(attempt, candidate, term, other) && attempt.IsClosed(match.output)) {
      matcher = attempt;
      match = candidate;
      return true;
    }
  }
  return false;
}

bool TakeBiasedMatMul(Matcher& matcher, EpilogueMatch& match, ValueId product, ValueId bias) {
  match.head = matcher.Take(product, "MatMul");
  if (match.head == nullptr) match.head = matcher.Take(product, kBlockedProduct);
  match.bias = bias;
  if (match.head == nullptr || matcher.Info(match.head->inputs[1]).rank() < 2) return false;
  const TensorInfo& info = matcher.Info(bias);
  const int64_t columns = matcher.Info(product).shape.back();
  return info.rank() >= 1 && info.shape.back() == columns && info.count() == columns;
}

bool TakeHead(Matcher& matcher, EpilogueMatch& match, ValueId value) {
  if (TakeSum(matcher, match, value, TakeBiasedMatMul)) return true;
  if (const Node* norm = matcher.Take(value, "BatchNormalization")) {
    match.batch_norm = norm;
    match.head = matcher.Take(norm->inputs[0], "Conv");
    return match.head != nullptr && IsInferenceBatchNorm(*norm);
  }
  for (const char* op_type : {"Conv", "Gemm", "MatMul", kBlockedProduct}) {
    match.head = matcher.Take(value, op_type);
    if (match.head != nullptr) return true;
  }
  return false;
}

bool TakeHeadWithResidual(Matcher& matcher, EpilogueMatch& match, ValueId term, ValueId residual) {
  match.residual = residual;
  return matcher.Info(residual).shape == matcher.Info(term).shape &&
         TakeHead(matcher, match, term) && !matcher.Collects(residual);
}

}  // namespace

std::optional<EpilogueMatch> MatchEpilogue(Matcher& matcher, ValueId output) {
  Matcher attempt = matcher;
  EpilogueMatch match{.output = output};
  ValueId value = output;
  if (const std::optional<ActivationMatch> activation = MatchActivation(attempt, output)) {
    value = activation->input;
    match.activation = activation->activation;
  }
  const bool found =
      TakeSum(attempt, match, value, TakeHeadWithResidual) || TakeHead(attempt, match, value);
  if (!found || !attempt.IsClosed(output)) return std::nullopt;
  matcher = attempt;
  return match;
}

}  // namespace tenon::sdk
