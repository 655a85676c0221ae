#ifndef TENON_SDK_PLANNING_TILE_WALK_H_
#define TENON_SDK_PLANNING_TILE_WALK_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>

#include "tenon/sdk/layout.h"
#include "tenon/sdk/thread_pool.h"

namespace tenon::sdk {

// Walks N layouts of one shape together, as 2-D tiles in the memory order of the first. Offsets
// count from each layout's first element.
template <size_t N>
class TileWalk {
 public:
  using Offsets = std::array<int64_t, N>;

  explicit TileWalk(std::array<Layout, N> layouts) {
    const Axes order = layouts[0].Order();
    for (Layout& layout : layouts) layout = layout.Select(order);
    Coalesce(layouts);
    for (Layout& layout : layouts) {
      Shape shape = layout.shape;
      shape.insert(shape.begin(), 2 - std::min<size_t>(shape.size(), 2), 1);
      layout = layout.BroadcastTo(shape);
      layout.offset = 0;
    }

    const size_t column_axis = layouts[0].rank() - 1;
    const size_t row_axis = RowAxis(layouts.back());
    Axes outer_axes = AllAxes(column_axis);
    std::erase(outer_axes, row_axis);
    for (size_t i = 0; i < N; ++i) {
      outer_[i] = layouts[i].Select(outer_axes);
      row_strides_[i] = layouts[i].strides[row_axis];
      column_strides_[i] = layouts[i].strides[column_axis];
    }
    rows_ = layouts[0].shape[row_axis];
    columns_ = layouts[0].shape[column_axis];
    if (ElementCount(layouts[0].shape) == 0) return;
    const bool transposes = std::abs(column_strides_.back()) > 1;
    tile_columns_ = std::min(columns_, transposes ? kTransposedColumns : kTileElements);
    tile_rows_ = std::min(rows_, kTileElements / tile_columns_);
    tiles_across_ = DivideUp(columns_, tile_columns_);
    tiles_down_ = DivideUp(rows_, tile_rows_);
    tile_count_ = ElementCount(outer_[0].shape) * tiles_down_ * tiles_across_;
  }

  const Offsets& row_strides() const { return row_strides_; }
  const Offsets& column_strides() const { return column_strides_; }

  // Calls `body(offsets, rows, columns)` for each tile.
  template <class Body>
  void ForTiles(const ThreadPool& pool, const Body& body) const {
    pool.ForRanges(tile_count_, tile_rows_ * tile_columns_, [&](int64_t begin, int64_t end) {
      for (int64_t tile = begin; tile < end; ++tile) {
        const int64_t column = tile % tiles_across_ * tile_columns_;
        const int64_t row = tile / tiles_across_ % tiles_down_ * tile_rows_;
        const int64_t outer = tile / tiles_across_ / tiles_down_;
        Offsets offsets;
        for (size_t i = 0; i < N; ++i) {
          offsets[i] =
              outer_[i].OffsetOf(outer) + row * row_strides_[i] + column * column_strides_[i];
        }
        body(offsets, std::min(tile_rows_, rows_ - row),
             std::min(tile_columns_, columns_ - column));
      }
    });
  }

  // Calls `body(offsets, columns)` for each row of each tile.
  template <class Body>
  void ForRows(const ThreadPool& pool, const Body& body) const {
    ForTiles(pool, [&](Offsets offsets, int64_t rows, int64_t columns) {
      for (int64_t row = 0; row < rows; ++row) {
        body(offsets, columns);
        for (size_t i = 0; i < N; ++i) offsets[i] += row_strides_[i];
      }
    });
  }

 private:
  static constexpr int64_t kTileElements = 4096;
  static constexpr int64_t kTransposedColumns = 64;

  // If the source's columns are scattered, the tile takes the axis on which it is densest instead
  // of the next one, so that each cache line is read once.
  static size_t RowAxis(const Layout& source) {
    size_t best = source.rank() - 2;
    if (std::abs(source.strides.back()) <= 1) return best;
    for (size_t axis = 0; axis + 2 < source.rank(); ++axis) {
      const int64_t stride = std::abs(source.strides[axis]);
      if (stride != 0 && stride < std::abs(source.strides[best])) best = axis;
    }
    return best;
  }

  std::array<Layout, N> outer_;
  Offsets row_strides_{};
  Offsets column_strides_{};
  int64_t rows_ = 0;
  int64_t columns_ = 0;
  int64_t tile_rows_ = 0;
  int64_t tile_columns_ = 0;
  int64_t tiles_down_ = 0;
  int64_t tiles_across_ = 0;
  int64_t tile_count_ = 0;
};

// Calls `visit(T{})` with a plain type of this many bytes, for code that only moves elements.
template <class Visitor>
void VisitSize(size_t size, const Visitor& visit) {
  switch (size) {
    case 1:
      return visit(uint8_t{});
    case 2:
      return visit(uint16_t{});
    case 4:
      return visit(uint32_t{});
    case 8:
      return visit(std::array<uint32_t, 2>{});
    case 16:
      return visit(std::array<uint32_t, 4>{});
    default:
      Fail(TENON_UNSUPPORTED, "elements of ", size, " bytes are not supported");
  }
}

}  // namespace tenon::sdk

#endif  // TENON_SDK_PLANNING_TILE_WALK_H_
