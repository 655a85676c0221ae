#include "tenon/sdk/shape.h"

#include <algorithm>
#include <numeric>

namespace tenon::sdk {

int64_t ElementCount(Dims shape) {
  int64_t product = 1;
  bool empty = false;
  for (const int64_t dim : shape) {
    Require(dim >= 0, "shape ", shape, " has a negative dimension");
    empty |= dim == 0;
    const bool overflows = __builtin_mul_overflow(product, std::max<int64_t>(dim, 1), &product);
    Require(!overflows && product <= kMaxElements, "shape ", shape, " has over 2^48 elements");
  }
  return empty ? 0 : product;
}

size_t ByteCount(ElementType type, Dims shape) {
  return DivideUp(ElementCount(shape) * ElementBits(type), 8);
}

Shape Broadcast(Dims a, Dims b) {
  const bool a_is_longer = a.size() >= b.size();
  const Dims longer = a_is_longer ? a : b;
  const Dims shorter = a_is_longer ? b : a;
  Shape result(longer.begin(), longer.end());
  auto dim = result.end() - std::ssize(shorter);
  for (const int64_t other : shorter) {
    Require(*dim == other || *dim == 1 || other == 1, "shapes ", a, " and ", b,
            " do not broadcast");
    if (*dim == 1) *dim = other;
    ++dim;
  }
  return result;
}

bool BroadcastsTo(Dims from, Dims to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(),
                    [](int64_t source, int64_t target) { return source == target || source == 1; });
}

int64_t NormalizeAxis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  Require(axis >= -count && axis < count, "axis ", axis, " is out of range for rank ", rank);
  return axis < 0 ? axis + count : axis;
}

std::vector<bool> AxisMask(Dims axes, size_t rank) {
  std::vector<bool> mask(rank);
  for (const int64_t axis : axes) {
    const int64_t index = NormalizeAxis(axis, rank);
    Require(!mask[index], "axes ", axes, " name an axis twice");
    mask[index] = true;
  }
  return mask;
}

Axes AllAxes(size_t rank) {
  Axes axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

}  // namespace tenon::sdk
