// Arithmetic on shapes. Models are not trusted, so it throws where it would overflow.

#ifndef TENON_SDK_SHAPE_H_
#define TENON_SDK_SHAPE_H_

#include <cstdint>
#include <span>
#include <vector>

#include "tenon/sdk/element_type.h"

namespace tenon::sdk {

using Shape = std::vector<int64_t>;
using Axes = std::vector<int64_t>;
using Dims = std::span<const int64_t>;

// A bound on the product of a tensor's non-zero dimensions, which leaves room to compute strides
// and byte offsets without further checks.
inline constexpr int64_t kMaxElements = int64_t{1} << 48;

int64_t ElementCount(Dims shape);
size_t ByteCount(ElementType type, Dims shape);

// NumPy's rule.
Shape Broadcast(Dims a, Dims b);
bool BroadcastsTo(Dims from, Dims to);

// Turns an axis that may count from the end into one in [0, rank).
int64_t NormalizeAxis(int64_t axis, size_t rank);

// One flag per axis. An axis must not be listed twice.
std::vector<bool> AxisMask(Dims axes, size_t rank);

// 0, 1, ... rank - 1.
Axes AllAxes(size_t rank);

constexpr int64_t DivideUp(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr int64_t RoundUp(int64_t value, int64_t multiple) {
  return DivideUp(value, multiple) * multiple;
}

}  // namespace tenon::sdk

#endif  // TENON_SDK_SHAPE_H_
