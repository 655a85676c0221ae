#ifndef TENON_SDK_PATTERNS_LAYER_NORM_H_
#define TENON_SDK_PATTERNS_LAYER_NORM_H_

#include <optional>

#include "tenon/sdk/patterns/matcher.h"

namespace tenon::sdk {

struct LayerNormMatch {
  ValueId input;
  ValueId scale;
  ValueId bias;
  int64_t first_axis;
  float epsilon;
};

// Layer normalisation as exporters spell it below opset 17:
// d = x - mean(x); output = d / sqrt(mean(d ^ 2) + epsilon) * scale + bias.
std::optional<LayerNormMatch> MatchLayerNorm(Matcher& matcher, ValueId output);

}  // namespace tenon::sdk

#endif  // TENON_SDK_PATTERNS_LAYER_NORM_H_
