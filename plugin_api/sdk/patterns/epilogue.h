#ifndef TENON_SDK_PATTERNS_EPILOGUE_H_
#define TENON_SDK_PATTERNS_EPILOGUE_H_

#include <optional>

#include "tenon/sdk/ops/unary.h"
#include "tenon/sdk/patterns/matcher.h"

namespace tenon::sdk {

// output = activation(batch_norm(head + bias) + residual), where the head is a Conv, Gemm or MatMul
// and every other part is optional.
struct EpilogueMatch {
  const Node* head = nullptr;
  ValueId output = kNoValue;
  ValueId bias = kNoValue;           // After a MatMul: one number per column.
  const Node* batch_norm = nullptr;  // After a Conv.
  ValueId residual = kNoValue;       // It has the output's shape.
  Activation activation;
};

std::optional<EpilogueMatch> MatchEpilogue(Matcher& matcher, ValueId output);

}  // namespace tenon::sdk

#endif  // TENON_SDK_PATTERNS_EPILOGUE_H_
