#ifndef TENON_SDK_PATTERNS_ACTIVATION_H_
#define TENON_SDK_PATTERNS_ACTIVATION_H_

#include <optional>

#include "tenon/sdk/ops/unary.h"
#include "tenon/sdk/patterns/matcher.h"

namespace tenon::sdk {

struct ActivationMatch {
  ValueId input;
  Activation activation;
};

// One unary node, or the several nodes in which exporters spell GELU and SiLU. Like every pattern,
// it ends at `output`, is closed, and adds its nodes to `matcher` only if it matches.
std::optional<ActivationMatch> MatchActivation(Matcher& matcher, ValueId output);

}  // namespace tenon::sdk

#endif  // TENON_SDK_PATTERNS_ACTIVATION_H_
