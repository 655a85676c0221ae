#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/cpu/simd/gemm.cc"
#include "hwy/foreach_target.h"

#include <algorithm>
#include <utility>

#include "plugins/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::cpu::HWY_NAMESPACE {
namespace {

// A tile of sums fills the vector registers, but for a row of B and one element of A.
constexpr int64_t kTileRows = 6;
constexpr int64_t kTileVectors = HWY_REGISTERS >= 32 ? 4 : 2;
constexpr int64_t kPanelWidth = kTileVectors * kLanes;
constexpr int64_t kSliceDepth = 256;
constexpr int64_t kUnroll = 4;
constexpr int64_t kCacheLine = 64;

struct Tile {
  const float* a;
  const int64_t* row_offsets;
  std::span<const DepthRun> runs;
  const float* b;
  float* c;
  int64_t c_stride;
  int64_t last_lanes;  // How much of the last vector of each row belongs to C.
  bool resumes;        // C holds the sums of earlier slices.
  Epilogue epilogue;
  // The next panel is fetched a little at a time, so that weights never stall on memory.
  const char* ahead;
  int64_t ahead_step;
};

template <int kRows, int kVectors, class LastAccess>
HWY_INLINE void MultiplyTile(const Tile& tile, LastAccess last) {
  // Calls `body(sum, column, element, access)` for each vector of the tile.
  Vector sums[kRows][kVectors];
  const auto for_sums = [&, stride = tile.c_stride](const auto& body) {
    HWY_UNROLL(8)
    for (int row = 0; row < kRows; ++row) {
      HWY_UNROLL(4)
      for (int v = 0; v < kVectors - 1; ++v) {
        body(sums[row][v], v * kLanes, row * stride + v * kLanes, Whole{});
      }
      constexpr int64_t kLast = (kVectors - 1) * kLanes;
      body(sums[row][kVectors - 1], kLast, row * stride + kLast, last);
    }
  };

  float* const c = tile.c;
  if (tile.resumes) {
    for_sums([&](Vector& sum, int64_t, int64_t at, auto access) { sum = access.Load(c + at); });
  } else {
    for_sums([](Vector& sum, int64_t, int64_t, auto) { sum = hn::Zero(kFloats); });
  }

  const float* rows[kRows];
  HWY_UNROLL(8)
  for (int row = 0; row < kRows; ++row) rows[row] = tile.a + tile.row_offsets[row];
  const float* b = tile.b;
  const auto step = [&](int64_t k) {
    Vector weights[kVectors];
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) weights[v] = hn::Load(kFloats, b + v * kLanes);
    b += kVectors * kLanes;
    HWY_UNROLL(8)
    for (int row = 0; row < kRows; ++row) {
      const Vector factor = Splat(rows[row][k]);
      HWY_UNROLL(4)
      for (int v = 0; v < kVectors; ++v)
        sums[row][v] = hn::MulAdd(factor, weights[v], sums[row][v]);
    }
  };

  const char* ahead = tile.ahead;
  for (const DepthRun& run : tile.runs) {
    int64_t k = run.offset;
    const int64_t end = k + run.length;
    for (; k + kUnroll <= end; k += kUnroll) {
      __builtin_prefetch(ahead, 0, 2);
      ahead += tile.ahead_step;
      HWY_UNROLL(4)
      for (int i = 0; i < kUnroll; ++i) step(k + i);
    }
    for (; k < end; ++k) step(k);
  }

  FinishAll(for_sums, tile.epilogue);
  for_sums([&](Vector& sum, int64_t, int64_t at, auto access) { access.Store(sum, c + at); });
}

template <int kRows, int kVectors, bool kRagged>
HWY_FLATTEN void TileKernel(const Tile& tile) {
  if constexpr (kRagged) {
    MultiplyTile<kRows, kVectors>(tile, Part{static_cast<size_t>(tile.last_lanes)});
  } else {
    MultiplyTile<kRows, kVectors>(tile, Whole{});
  }
}

using Kernel = void (*)(const Tile&);

template <size_t... kIndex>
Kernel KernelFor(int64_t rows, int64_t columns, std::index_sequence<kIndex...> /*all*/) {
  static constexpr Kernel kKernels[] = {
      TileKernel<kIndex % kTileRows + 1, kIndex / kTileRows / 2 + 1,
                 kIndex / kTileRows % 2 != 0>...};
  const int64_t shape = (columns - 1) / kLanes * 2 + (columns % kLanes != 0 ? 1 : 0);
  return kKernels[shape * kTileRows + rows - 1];
}

// Multiplies all rows by one slice of one panel, which stays in the first-level cache meanwhile.
void MultiplyPanel(const GemmBlock& block, const DepthSlice& slice, int64_t column,
                   const float* panel, const float* next_panel) {
  const int64_t rows = std::ssize(block.row_offsets);
  const int64_t columns = std::min(kPanelWidth, block.columns - column);
  const int64_t tiles = sdk::DivideUp(rows, kTileRows);
  const bool is_last = &slice == &block.slices.back();
  Tile tile{.a = block.a,
            .runs = slice.runs,
            .b = panel,
            .c_stride = block.c_stride,
            .last_lanes = (columns - 1) % kLanes + 1,
            .resumes = slice.begin != 0,
            .ahead = reinterpret_cast<const char*>(next_panel),
            .ahead_step = std::min(sdk::DivideUp(kUnroll * kPanelWidth * 4, tiles), kCacheLine)};
  // Rows are shared out evenly, because a tile of one or two rows cannot keep the multipliers busy.
  const int64_t least_rows = rows / tiles;
  const int64_t taller_tiles = rows % tiles;
  for (int64_t index = 0, row = 0; index < tiles; ++index) {
    const int64_t height = least_rows + (index < taller_tiles ? 1 : 0);
    const int64_t element = row * block.c_stride + column;
    tile.row_offsets = &block.row_offsets[row];
    tile.c = block.c + element;
    if (is_last) tile.epilogue = block.epilogue.At(column, element);
    KernelFor(height, columns, std::make_index_sequence<kTileRows * kTileVectors * 2>{})(tile);
    tile.ahead += slice.depth / kUnroll * tile.ahead_step;
    row += height;
  }
}

void Multiply(const GemmBlock& block) {
  const int64_t depth = block.slices.back().begin + block.slices.back().depth;
  const auto panel_at = [&](int64_t column, int64_t k) {
    const int64_t width = std::min(kPanelWidth, sdk::RoundUp(block.columns - column, kLanes));
    return block.b + column * depth + k * width;
  };
  for (const DepthSlice& slice : block.slices) {
    for (int64_t column = 0; column < block.columns; column += kPanelWidth) {
      const bool ends_slice = column + kPanelWidth >= block.columns;
      const float* next = !ends_slice ? panel_at(column + kPanelWidth, slice.begin)
                          : &slice != &block.slices.back() ? panel_at(0, slice.begin + slice.depth)
                                                           : panel_at(column, depth);
      MultiplyPanel(block, slice, column, panel_at(column, slice.begin), next);
    }
  }
  const int64_t rows = std::ssize(block.row_offsets);
  if (block.columns == block.c_stride) {
    FinishActivation(block.epilogue, block.c, rows * block.columns);
    return;
  }
  for (int64_t row = 0; row < rows; ++row) {
    FinishActivation(block.epilogue, block.c + row * block.c_stride, block.columns);
  }
}

}  // namespace

GemmFunctions GemmTable() { return {kLanes, kTileRows, kPanelWidth, kSliceDepth, Multiply}; }

}  // namespace tenon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::cpu {

HWY_EXPORT(GemmTable);

GemmFunctions GemmFunctionsFor(size_t target) { return HWY_DISPATCH_TABLE(GemmTable)[target](); }

}  // namespace tenon::cpu
#endif
