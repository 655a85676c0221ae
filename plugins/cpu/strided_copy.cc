#include "plugins/cpu/strided_copy.h"

#include <cstring>

#include "hwy/highway.h"

namespace tenon::cpu {
namespace {

// Moving data is bound by memory, so the baseline instruction set is enough.
namespace hn = hwy::HWY_NAMESPACE;

constexpr int64_t kSquare = 4;

void TransposeSquare(const uint32_t* from, int64_t from_stride, uint32_t* to, int64_t to_stride) {
  const hn::FixedTag<uint32_t, kSquare> d;
  const auto load = [&](int64_t row) { return hn::LoadU(d, from + row * from_stride); };
  const auto low02 = hn::InterleaveLower(d, load(0), load(2));
  const auto high02 = hn::InterleaveUpper(d, load(0), load(2));
  const auto low13 = hn::InterleaveLower(d, load(1), load(3));
  const auto high13 = hn::InterleaveUpper(d, load(1), load(3));
  hn::StoreU(hn::InterleaveLower(d, low02, low13), d, to);
  hn::StoreU(hn::InterleaveUpper(d, low02, low13), d, to + to_stride);
  hn::StoreU(hn::InterleaveLower(d, high02, high13), d, to + 2 * to_stride);
  hn::StoreU(hn::InterleaveUpper(d, high02, high13), d, to + 3 * to_stride);
}

template <class T>
void CopyTile(const TileWalk<2>& walk, const T* from, T* to, int64_t rows, int64_t columns) {
  const auto [to_row, from_row] = walk.row_strides();
  const auto [to_column, from_column] = walk.column_strides();
  if (to_column == 1 && (from_column == 0 || from_column == 1)) {
    for (int64_t row = 0; row < rows; ++row, from += from_row, to += to_row) {
      if (from_column == 1) {
        std::memcpy(to, from, columns * sizeof(T));
      } else {
        std::fill_n(to, columns, T(*from));
      }
    }
    return;
  }

  int64_t square_rows = 0;
  int64_t square_columns = 0;
  if constexpr (sizeof(T) == sizeof(uint32_t)) {
    if (to_column == 1 && from_row == 1) {
      square_rows = rows / kSquare * kSquare;
      square_columns = columns / kSquare * kSquare;
      for (int64_t row = 0; row < square_rows; row += kSquare) {
        for (int64_t column = 0; column < square_columns; column += kSquare) {
          TransposeSquare(from + column * from_column + row, from_column,
                          to + row * to_row + column, to_row);
        }
      }
    }
  }
  for (int64_t column = 0; column < columns; ++column) {
    for (int64_t row = column < square_columns ? square_rows : 0; row < rows; ++row) {
      to[row * to_row + column * to_column] = from[row * from_row + column * from_column];
    }
  }
}

}  // namespace

void StridedCopy::Run(const void* from, void* to, const sdk::ThreadPool& pool) const {
  VisitSize(element_size_, [&]<class T>(T) {
    walk_.ForTiles(pool, [&](const auto& offsets, int64_t rows, int64_t columns) {
      CopyTile(walk_, static_cast<const T*>(from) + offsets[1], static_cast<T*>(to) + offsets[0],
               rows, columns);
    });
  });
}

}  // namespace tenon::cpu
