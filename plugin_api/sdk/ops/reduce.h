// Reductions, with the global pools among them.

#ifndef TENON_SDK_OPS_REDUCE_H_
#define TENON_SDK_OPS_REDUCE_H_

#include <cstdint>
#include <vector>

#include "tenon/sdk/operator.h"

namespace tenon::sdk {

enum class Reduction : uint8_t { kSum, kMean, kMax, kMin, kProduct };

Reduction ReductionOf(const Node& node);

// One flag per axis of the input.
std::vector<bool> ReducedAxes(const Call& call);

}  // namespace tenon::sdk

#endif  // TENON_SDK_OPS_REDUCE_H_
