// Softmax and the normalisations.

#ifndef TENON_SDK_OPS_NORMALIZATION_H_
#define TENON_SDK_OPS_NORMALIZATION_H_

#include <utility>

#include "tenon/sdk/operator.h"

namespace tenon::sdk {

// The axes [first, last) that one softmax spans. Before opset 13, that is all from `axis` on.
std::pair<int64_t, int64_t> SoftmaxAxes(const Call& call);

// LayerNormalization spans all axes from this one on.
int64_t FirstNormalizedAxis(const Call& call);

inline float Epsilon(const Node& node) { return node.Float("epsilon", 1e-5F); }

// Whether a BatchNormalization uses its given statistics, one per channel.
bool IsInferenceBatchNorm(const Node& node);

}  // namespace tenon::sdk

#endif  // TENON_SDK_OPS_NORMALIZATION_H_
