#include "tenon/sdk/layout.h"

#include <algorithm>
#include <cstdlib>

namespace tenon::sdk {

Layout Layout::Dense(const Shape& shape) { return Dense(shape, AllAxes(shape.size())); }

Layout Layout::Dense(const Shape& shape, Dims order) {
  Layout layout{shape, Shape(shape.size())};
  int64_t stride = 1;
  for (size_t i = order.size(); i-- > 0;) {
    layout.strides[order[i]] = stride;
    stride *= std::max<int64_t>(shape[order[i]], 1);
  }
  return layout;
}

bool Layout::IsDense(Dims order) const {
  if (ElementCount(shape) == 0) return true;
  int64_t stride = 1;
  for (size_t i = order.size(); i-- > 0;) {
    if (shape[order[i]] != 1 && strides[order[i]] != stride) return false;
    stride *= shape[order[i]];
  }
  return true;
}

Axes Layout::Order() const {
  Axes order = AllAxes(rank());
  std::stable_sort(order.begin(), order.end(), [this](int64_t a, int64_t b) {
    return std::abs(strides[a]) > std::abs(strides[b]);
  });
  return order;
}

Layout Layout::Select(Dims axes) const {
  Layout result{Shape(axes.size()), Shape(axes.size()), offset};
  for (size_t i = 0; i < axes.size(); ++i) {
    result.shape[i] = shape[axes[i]];
    result.strides[i] = strides[axes[i]];
  }
  return result;
}

Layout Layout::SelectRange(size_t first, size_t last) const {
  return Select(Dims(AllAxes(last)).subspan(first));
}

Layout Layout::Slice(size_t axis, int64_t start, int64_t count, int64_t step) const {
  Layout result = *this;
  result.shape[axis] = count;
  if (count > 0) result.offset += start * strides[axis];
  if (count > 1) result.strides[axis] *= step;
  return result;
}

Layout Layout::BroadcastTo(const Shape& target) const {
  Require(BroadcastsTo(shape, target), "shape ", shape, " does not broadcast to ", target);
  Layout result{target, Shape(target.size()), offset};
  const size_t added = target.size() - rank();
  for (size_t axis = 0; axis < rank(); ++axis) {
    if (shape[axis] != 1) result.strides[added + axis] = strides[axis];
  }
  return result;
}

std::optional<Layout> Layout::Reshape(const Shape& target) const {
  if (ElementCount(target) == 0) return Dense(target);
  // Each run of evenly spaced elements must be divided up exactly by the new axes.
  Layout runs = *this;
  Coalesce({&runs, 1});
  Layout result{target, Shape(target.size()), offset};
  size_t run = runs.rank();
  int64_t left = 1;
  int64_t stride = 1;
  for (size_t axis = target.size(); axis-- > 0;) {
    if (left == 1 && target[axis] != 1) {
      --run;
      left = runs.shape[run];
      stride = runs.strides[run];
    }
    if (left % target[axis] != 0) return std::nullopt;
    result.strides[axis] = stride;
    stride *= target[axis];
    left /= target[axis];
  }
  return result;
}

int64_t Layout::OffsetOf(int64_t index) const {
  int64_t result = offset;
  for (size_t axis = rank(); axis-- > 1;) {
    result += index % shape[axis] * strides[axis];
    index /= shape[axis];
  }
  return rank() == 0 ? result : result + index * strides[0];
}

void Coalesce(std::span<Layout> layouts) {
  const size_t rank = layouts[0].rank();
  size_t kept = 0;
  for (size_t axis = 0; axis < rank; ++axis) {
    const int64_t size = layouts[0].shape[axis];
    if (size == 1) continue;
    const bool joins = kept > 0 && std::all_of(layouts.begin(), layouts.end(), [&](Layout& layout) {
                         return layout.strides[kept - 1] == layout.strides[axis] * size;
                       });
    if (!joins) ++kept;
    for (Layout& layout : layouts) {
      layout.shape[kept - 1] = joins ? layout.shape[kept - 1] * size : size;
      layout.strides[kept - 1] = layout.strides[axis];
    }
  }
  for (Layout& layout : layouts) {
    layout.shape.resize(kept);
    layout.strides.resize(kept);
  }
}

}  // namespace tenon::sdk
