#ifndef TENON_SDK_LAYOUT_H_
#define TENON_SDK_LAYOUT_H_

#include <optional>
#include <vector>

#include "tenon/sdk/shape.h"

namespace tenon::sdk {

// Where a tensor's elements lie in a buffer, counted in elements. Transposing, slicing, expanding
// and most reshaping change only this, so a provider that reads through layouts moves no data.
struct Layout {
  Shape shape;
  Shape strides;
  int64_t offset = 0;

  // Without gaps, in row-major order or with the axes nested as in `order`, outermost first.
  static Layout Dense(const Shape& shape);
  static Layout Dense(const Shape& shape, Dims order);

  bool operator==(const Layout&) const = default;

  size_t rank() const { return shape.size(); }

  bool IsDense() const { return IsDense(AllAxes(rank())); }
  bool IsDense(Dims order) const;

  // The axes from the widest stride to the narrowest.
  Axes Order() const;

  // The listed axes, in the listed order: a transposition, or a part of the layout.
  Layout Select(Dims axes) const;

  // The axes in [first, last).
  Layout SelectRange(size_t first, size_t last) const;

  Layout Slice(size_t axis, int64_t start, int64_t count, int64_t step = 1) const;
  Layout BroadcastTo(const Shape& target) const;

  // The same elements in the same order, or nothing if strides cannot express that.
  std::optional<Layout> Reshape(const Shape& target) const;

  // Where the element with this row-major index lies.
  int64_t OffsetOf(int64_t index) const;
};

// Drops axes of size 1 and joins neighbouring axes wherever all of these equally shaped layouts
// allow it.
void Coalesce(std::span<Layout> layouts);

}  // namespace tenon::sdk

#endif  // TENON_SDK_LAYOUT_H_
