// Cutting the result of a product into blocks, and finding the rows of each.

#ifndef TENON_PLUGINS_CPU_OPS_BLOCKING_H_
#define TENON_PLUGINS_CPU_OPS_BLOCKING_H_

#include <array>

#include "plugins/cpu/simd/simd.h"
#include "tenon/sdk/layout.h"

namespace tenon::cpu {

// Except for a staged method.
inline constexpr int64_t kMaxBlockColumns = 256;

// A grid of blocks over C, in whole tiles and panels.
class Blocking {
 public:
  // `depth` is in float multiplications for each element. `may_own_rows` if each thread can afford
  // to read all of B.
  Blocking(const Tiling& tiling, int64_t batch, int64_t rows, int64_t columns, int64_t depth,
           int64_t threads, bool may_own_rows, const StagedMethod* staged = nullptr);

  int64_t count() const { return rows_.parts * columns_.parts; }
  int64_t MostRows() const { return sdk::DivideUp(rows_.Units(), rows_.parts) * rows_.unit; }

  // The first row, the row past the last, and the same for the columns.
  std::array<int64_t, 4> Block(int64_t index) const {
    const int64_t row = by_rows_ ? index / columns_.parts : index % rows_.parts;
    const int64_t column = by_rows_ ? index % columns_.parts : index / rows_.parts;
    return {rows_.Edge(row), rows_.Edge(row + 1), columns_.Edge(column), columns_.Edge(column + 1)};
  }

 private:
  struct Axis {
    int64_t Units() const { return sdk::DivideUp(size, unit); }
    bool CanSplit() const { return parts < Units(); }
    int64_t PartSize() const { return size / parts; }
    int64_t Edge(int64_t part) const { return std::min(Units() * part / parts * unit, size); }

    int64_t size;
    int64_t unit;
    int64_t parts = 1;
  };

  Axis rows_;
  Axis columns_;
  bool by_rows_;  // A thread gets neighbouring blocks, so this is the axis that threads divide.
};

// The same elements from offset 0, on as few axes as possible.
sdk::Layout Compact(sdk::Layout layout);

// Where the rows of one block start.
class RowOffsets {
 public:
  RowOffsets(const sdk::Layout& rows, int64_t first, int64_t end);

  std::span<const int64_t> get() const { return {offsets_.data(), count_}; }

 private:
  std::array<int64_t, kMaxBlockRows> offsets_;
  size_t count_;
};

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_OPS_BLOCKING_H_
