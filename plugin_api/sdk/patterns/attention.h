#ifndef TENON_SDK_PATTERNS_ATTENTION_H_
#define TENON_SDK_PATTERNS_ATTENTION_H_

#include <optional>

#include "tenon/sdk/patterns/matcher.h"

namespace tenon::sdk {

// output = softmax((query * query_scale) (key * key_scale) * score_scale + mask) value
// All are stacks of matrices, and the key is already transposed.
struct AttentionMatch {
  ValueId query = kNoValue;
  ValueId key = kNoValue;
  ValueId value = kNoValue;
  ValueId mask = kNoValue;  // Optional. It broadcasts to the scores.
  float query_scale = 1;
  float key_scale = 1;
  float score_scale = 1;
  bool nan_to_zero = false;  // PyTorch's exports give 0 for a row that is masked entirely.
};

std::optional<AttentionMatch> MatchAttention(Matcher& matcher, ValueId output);

}  // namespace tenon::sdk

#endif  // TENON_SDK_PATTERNS_ATTENTION_H_
