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
constexpr int64_t kSliceDepth = 384;
constexpr int64_t kUnroll = 4;

// Per unrolled step. Two tiles can then fetch a whole panel between them.
constexpr int64_t kPrefetches = std::clamp<int64_t>(kPanelWidth * sizeof(float) / 32, 1, kUnroll);

// One slice of one panel of B, and the columns of C that it goes into.
struct Panel {
  const float* a;
  const int64_t* row_offsets;
  std::span<const DepthRun> runs;
  const float* b;
  float* c;
  int64_t c_stride;
  size_t last_lanes;  // How much of the last vector of each row belongs to C.
  bool resumes;       // C holds the sums of earlier slices.
  Epilogue epilogue;
  // The next panel is fetched a little at a time, so that weights never stall on memory.
  const char* ahead;
  int64_t ahead_step;
};

template <int kRows, int kVectors, class LastAccess>
HWY_INLINE void MultiplyTile(Panel& panel, int64_t first_row, LastAccess last) {
  // Calls `body(sum, column, element, access)` for each vector of the tile.
  Vector sums[kRows][kVectors];
  const auto for_sums = [&](const auto& body) {
    const int64_t stride = panel.c_stride;
    int64_t element = first_row * stride;
    HWY_UNROLL(8)
    for (int row = 0; row < kRows; ++row, element += stride) {
      HWY_UNROLL(4)
      for (int v = 0; v < kVectors - 1; ++v)
        body(sums[row][v], v * kLanes, element + v * kLanes, Whole{});
      constexpr int64_t kLast = (kVectors - 1) * kLanes;
      body(sums[row][kVectors - 1], kLast, element + kLast, last);
    }
  };
  // What the end of the tile will touch arrives while it multiplies.
  const auto prefetch_tile = [&](const float* matrix) {
    for_sums([&](Vector&, int64_t column, int64_t at, auto) {
      if (column * sizeof(float) % kCacheLine == 0) __builtin_prefetch(matrix + at);
    });
  };

  float* const c = panel.c;
  if (panel.epilogue.residual != nullptr) prefetch_tile(panel.epilogue.residual);
  prefetch_tile(c);
  for_sums([](Vector& sum, int64_t, int64_t, auto) { sum = hn::Zero(kFloats); });

  const float* rows[kRows];
  HWY_UNROLL(8)
  for (int row = 0; row < kRows; ++row) rows[row] = panel.a + panel.row_offsets[first_row + row];
  const float* b = panel.b;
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
      HWY_UNROLL(4)
      for (int v = 0; v < kVectors; ++v) Pin(sums[row][v]);
    }
  };

  const char* ahead = panel.ahead;
  for (const DepthRun& run : panel.runs) {
    int64_t k = run.offset;
    const int64_t end = k + run.length;
    for (; k + kUnroll <= end; k += kUnroll) {
      HWY_UNROLL(4)
      for (int i = 0; i < kUnroll; ++i) {
        if (i % (kUnroll / kPrefetches) == 0) {
          __builtin_prefetch(ahead, 0, 2);
          ahead += panel.ahead_step;
        }
        step(k + i);
      }
    }
    for (; k < end; ++k) step(k);
  }
  panel.ahead = ahead;

  // Short sums round less than one that goes on.
  if (panel.resumes) {
    for_sums([&](Vector& sum, int64_t, int64_t at, auto access) {
      sum = hn::Add(sum, access.Load(c + at));
    });
  }
  FinishAll(for_sums, panel.epilogue);
  for_sums([&](Vector& sum, int64_t, int64_t at, auto access) { access.Store(sum, c + at); });
}

// Rows [begin, end) in tiles of kRows.
template <int kRows, int kVectors, bool kRagged>
HWY_FLATTEN void MultiplyTiles(Panel& panel, int64_t begin, int64_t end) {
  for (int64_t row = begin; row < end; row += kRows) {
    if constexpr (kRagged) {
      MultiplyTile<kRows, kVectors>(panel, row, Part{panel.last_lanes});
    } else {
      MultiplyTile<kRows, kVectors>(panel, row, Whole{});
    }
  }
}

using Kernel = void (*)(Panel&, int64_t, int64_t);

// The kernels for this many columns, by rows - 1.
template <size_t... kIndex>
const Kernel* KernelsFor(size_t columns, std::index_sequence<kIndex...> /*all*/) {
  static constexpr Kernel kKernels[] = {
      MultiplyTiles<kIndex % kTileRows + 1, kIndex / kTileRows / 2 + 1,
                    kIndex / kTileRows % 2 != 0>...};
  return kKernels + ((columns - 1) / kLanes * 2 + (columns % kLanes != 0 ? 1 : 0)) * kTileRows;
}

void Activate(const GemmBlock& block) {
  FinishActivation(block.epilogue, block.c, std::ssize(block.row_offsets), block.columns,
                   block.c_stride);
}

// All rows go through one slice of one panel while it stays in the first-level cache.
void Multiply(const GemmBlock& block) {
  // Rows are shared out evenly, because a tile of one or two rows cannot keep the multipliers busy.
  const int64_t rows = std::ssize(block.row_offsets);
  const int64_t tiles = sdk::DivideUp(rows, kTileRows);
  const int64_t height = rows / tiles;
  const int64_t rows_of_taller = rows % tiles * (height + 1);

  const int64_t depth = block.slices.back().begin + block.slices.back().depth;
  const auto panel_at = [&](int64_t column, int64_t k) {
    const int64_t width = std::min(kPanelWidth, sdk::RoundUp(block.columns - column, kLanes));
    return block.b + column * depth + k * width;
  };
  constexpr int64_t kBytesPerPrefetch = kUnroll * kPanelWidth * sizeof(float) / kPrefetches;
  Panel panel{.a = block.a,
              .row_offsets = block.row_offsets.data(),
              .c_stride = block.c_stride,
              .ahead_step = block.is_cached
                                ? 0
                                : std::min(sdk::DivideUp(kBytesPerPrefetch, tiles), kCacheLine)};
  for (const DepthSlice& slice : block.slices) {
    const bool is_last = &slice == &block.slices.back();
    panel.runs = slice.runs;
    panel.resumes = slice.begin != 0;
    for (int64_t column = 0; column < block.columns; column += kPanelWidth) {
      const size_t columns = std::min(kPanelWidth, block.columns - column);
      const float* next = column + kPanelWidth < block.columns
                              ? panel_at(column + kPanelWidth, slice.begin)
                          : is_last ? panel_at(column, depth)
                                    : panel_at(0, slice.begin + slice.depth);
      panel.ahead = reinterpret_cast<const char*>(block.is_cached ? block.b : next);
      panel.b = panel_at(column, slice.begin);
      panel.c = block.c + column;
      panel.last_lanes = (columns - 1) % kLanes + 1;
      if (is_last) panel.epilogue = block.epilogue.At(column, column);
      const Kernel* kernels =
          KernelsFor(columns, std::make_index_sequence<kTileRows * kTileVectors * 2>{});
      if (rows_of_taller != 0) kernels[height](panel, 0, rows_of_taller);
      kernels[height - 1](panel, rows_of_taller, rows);
    }
  }
  Activate(block);
}

GemmFunctions GemmTable() {
  return {{kLanes, kTileRows, kPanelWidth, kSliceDepth}, Multiply, Activate};
}

}  // namespace

}  // namespace tenon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::cpu {

HWY_EXPORT(GemmTable);

GemmFunctions GemmFunctionsFor(size_t target) { return HWY_DISPATCH_TABLE(GemmTable)[target](); }

}  // namespace tenon::cpu
#endif
