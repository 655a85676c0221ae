#include "tenon/sdk/planning/strided_copy.h"

#include <cstring>

namespace tenon::sdk {
namespace {

constexpr int64_t kSquare = 4;

// Moving data is bound by memory, so the baseline instruction set is enough.
void TransposeSquare(const uint32_t* from, int64_t from_stride, uint32_t* to, int64_t to_stride) {
  using Row = uint32_t __attribute__((vector_size(kSquare * sizeof(uint32_t))));
  const auto load = [&](int64_t index) {
    Row row;
    std::memcpy(&row, from + index * from_stride, sizeof(row));
    return row;
  };
  const auto store = [&](int64_t index, Row row) {
    std::memcpy(to + index * to_stride, &row, sizeof(row));
  };
  const auto lower = [](Row a, Row b) { return __builtin_shufflevector(a, b, 0, 4, 1, 5); };
  const auto upper = [](Row a, Row b) { return __builtin_shufflevector(a, b, 2, 6, 3, 7); };
  const Row low02 = lower(load(0), load(2));
  const Row high02 = upper(load(0), load(2));
  const Row low13 = lower(load(1), load(3));
  const Row high13 = upper(load(1), load(3));
  store(0, lower(low02, low13));
  store(1, upper(low02, low13));
  store(2, lower(high02, high13));
  store(3, upper(high02, high13));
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

  if (to_column == 1 && from_column == 2) {  // A fixed stride lets the compiler use shuffles.
    for (int64_t row = 0; row < rows; ++row, from += from_row, to += to_row) {
      for (int64_t column = 0; column < columns; ++column) to[column] = from[2 * column];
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

void StridedCopy::Run(const void* from, void* to, const ThreadPool& pool) const {
  VisitSize(element_size_, [&]<class T>(T) {
    walk_.ForTiles(pool, [&](const auto& offsets, int64_t rows, int64_t columns) {
      CopyTile(walk_, static_cast<const T*>(from) + offsets[1], static_cast<T*>(to) + offsets[0],
               rows, columns);
    });
  });
}

}  // namespace tenon::sdk
