// What the staged methods share: taking staged rows through the panels, a tile at a time. The
// headers of this folder are included only for the one instruction set that it is built for.

#ifndef TENON_PLUGINS_CPU_SIMD_STAGED_TILES_INL_H_
#define TENON_PLUGINS_CPU_SIMD_STAGED_TILES_INL_H_

#include <algorithm>
#include <array>
#include <utility>

#include "plugins/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::cpu::HWY_NAMESPACE {

constexpr int64_t kTileRows = 8;
constexpr int64_t kPanelWidth = 2 * kLanes;
// An odd number of cache lines, which keeps rows out of each other's cache sets.
constexpr int64_t kRowStride = 1104;

// Where one slice's sums go, from some column on.
struct Target {
  Target(const StagedBlock& block, const DepthSlice& slice, int64_t column, const float* all_scales)
      : c(block.c + column),
        columns(block.columns - column),
        resumes(slice.begin != 0),
        is_last(&slice == &block.slices.back()),
        scales(all_scales != nullptr ? all_scales + block.first_column + column : nullptr),
        epilogue(block.epilogue.At(column, column)) {}

  // `for_sums` is as for FinishAll. What the end of a tile will touch arrives while it multiplies.
  HWY_INLINE void Prefetch(const auto& for_sums) const {
    const auto prefetch = [&](const float* matrix) {
      for_sums([&](Vector&, int64_t, int64_t at, auto) { __builtin_prefetch(matrix + at); });
    };
    prefetch(c);
    if (is_last && epilogue.residual != nullptr) prefetch(epilogue.residual);
  }

  HWY_INLINE void Add(const auto& for_sums) const {
    float* const result = c;
    if (resumes) {
      for_sums([&](Vector& sum, int64_t, int64_t at, auto access) {
        sum = hn::Add(sum, access.Load(result + at));
      });
    }
    if (is_last && scales != nullptr) {
      for_sums([&](Vector& sum, int64_t column, int64_t, auto) {
        sum = hn::Mul(sum, Whole::Load(scales + column));
      });
    }
    if (is_last) FinishAll(for_sums, epilogue);
    for_sums(
        [&](Vector& sum, int64_t, int64_t at, auto access) { access.Store(sum, result + at); });
  }

  Part LanesOf(int vector) const {
    return {static_cast<size_t>(std::clamp<int64_t>(columns - vector * kLanes, 0, kLanes))};
  }

  float* c;
  int64_t columns;  // Up to the block's end.
  bool resumes;     // C holds the sums of earlier slices.
  bool is_last;
  const float* scales;  // The method's own.
  Epilogue epilogue;
};

// One slice of one panel, and the rows that go through it.
struct Panel {
  const float* rows;
  std::span<const int64_t> elements;  // Where each of them starts in C.
  int64_t depth;
  const float* b;
  const float* terms;  // The method's own, by column.
  Target target;
  Lookahead ahead;
};

template <int kRows, int kVectors>
struct Tile {
  // Calls `body(sum, row, vector)`.
  HWY_INLINE void ForSums(const auto& body) {
    Repeat<kRows * kVectors>([&](int i) { body(sums[i], i / kVectors, i % kVectors); });
  }

  Vector sums[kRows * kVectors];
};

// A method has:
//   kRowsPerFloat, which is how many rows of a panel take the place of one of floats;
//   kDepthPerStep, of which each fetches once;
//   Multiply(panel, rows, tile), which makes one slice's sums.
template <class Method, int kRows, int kVectors>
HWY_NOINLINE HWY_FLATTEN void MultiplyTile(Panel& panel, int64_t first) {
  Tile<kRows, kVectors> tile;
  const auto for_sums = [&](const auto& body) {
    const int64_t* const elements = &panel.elements[first];
    const Part last = panel.target.LanesOf(kVectors - 1);
    tile.ForSums([&](Vector& sum, int row, int v) {
      const int64_t element = elements[row] + v * kLanes;
      v + 1 < kVectors ? body(sum, v * kLanes, element, Whole{})
                       : body(sum, v * kLanes, element, last);
    });
  };
  panel.target.Prefetch(for_sums);
  Method::Multiply(panel, panel.rows + first * kRowStride, tile);
  panel.target.Add(for_sums);
}

// The weights of a slice, in the panel with this column of the block.
template <class Method>
const float* WeightsOf(const StagedBlock& block, const DepthSlice& slice, int64_t column) {
  return block.b +
         (block.first_column + column) * sdk::DivideUp(block.depth(), Method::kRowsPerFloat) +
         slice.begin / Method::kRowsPerFloat * kPanelWidth;
}

// Those that are needed after all columns below `end` of a slice.
template <class Method>
const float* WeightsAfter(const StagedBlock& block, const DepthSlice& slice, int64_t end) {
  if (end < block.columns) return WeightsOf<Method>(block, slice, end);
  return &slice == &block.slices.back() ? WeightsOf<Method>(block, block.slices[0], end)
                                        : WeightsOf<Method>(block, (&slice)[1], 0);
}

// Takes the first rows of the scratch through one panel.
template <class Method>
void MultiplyPanel(const StagedBlock& block, const DepthSlice& slice, int64_t column,
                   std::span<const int64_t> elements, const float* terms = nullptr,
                   const float* scales = nullptr) {
  static constexpr auto kKernels = []<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    return std::array{MultiplyTile<Method, kIndex % kTileRows + 1, kIndex / kTileRows + 1>...};
  }(std::make_integer_sequence<int, 2 * kTileRows>{});
  // Rows are shared out evenly, because a tile of one or two rows cannot keep the multipliers busy.
  const int64_t rows = std::ssize(elements);
  const int64_t tiles = sdk::DivideUp(rows, kTileRows);
  const int64_t height = rows / tiles;
  const int64_t rows_of_taller = rows % tiles * (height + 1);
  Panel panel{block.scratch,
              elements,
              slice.depth,
              WeightsOf<Method>(block, slice, column),
              terms,
              Target(block, slice, column, scales),
              block.is_cached
                  ? Lookahead(block.b, 0, 0)
                  : Lookahead(WeightsAfter<Method>(block, slice, column + kPanelWidth),
                              slice.depth / Method::kRowsPerFloat * kPanelWidth * sizeof(float),
                              tiles * (slice.depth / Method::kDepthPerStep))};
  const auto* const kernels = &kKernels[panel.target.columns > kLanes ? kTileRows : 0];
  for (int64_t row = 0; row < rows_of_taller; row += height + 1) kernels[height](panel, row);
  for (int64_t row = rows_of_taller; row < rows; row += height) kernels[height - 1](panel, row);
}

}  // namespace tenon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TENON_PLUGINS_CPU_SIMD_STAGED_TILES_INL_H_
