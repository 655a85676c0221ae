// Products that keep a processor's adders as busy as its multipliers, by Winograd's identity of
// 1968:
//
//   a0 b0 + a1 b1 = (a0 + b1) (a1 + b0) - a0 a1 - b0 b1
//
// The last two terms are summed once per row and once per column. Of every three terms of a dot
// product, two go this way and one is plain, so two additions take the place of one multiplication.
// A row with many zeros takes the sparse kernel instead, as does one that is not safely finite.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/cpu/simd/staged/paired.cc"
#include "hwy/foreach_target.h"

#include "plugins/cpu/simd/vector-inl.h"

#if HWY_TARGET == HWY_AVX3_ZEN4
#include <bit>

#include "plugins/cpu/simd/staged/balance-inl.h"
#include "plugins/cpu/simd/staged/sparse-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::cpu::HWY_NAMESPACE {
namespace {

// Up to this share of elements that are not 0, the sparse kernel is the faster.
constexpr int64_t kSparsePercent = 60;
// Two numbers follow a dense row.
constexpr int64_t kRowScale = kMaxSliceDepth;
constexpr int64_t kRowTerm = kMaxSliceDepth + 1;

// Short sums round less, which makes up for the larger terms.
constexpr int64_t kTermsPerSum = 96;

template <int kRows, int kVectors>
HWY_INLINE void AddTriple(const float* a, const float* b, Tile<kRows, kVectors>& tile) {
  Vector weights[3][kVectors];
  Repeat<3 * kVectors>([&](int i) {
    Pin(weights[i / kVectors][i % kVectors] =
            hn::Load(kFloats, b + i / kVectors * kPanelWidth + i % kVectors * kLanes));
  });
  Vector x[3];
  tile.ForSums([&](Vector& sum, int row, int v) {
    if (v == 0) Repeat<3>([&](int i) { Pin(x[i] = Splat(a[row * kRowStride + i])); });
    Vector left = hn::Add(x[0], weights[1][v]);
    Vector right = hn::Add(x[1], weights[0][v]);
    Pin(left);
    Pin(right);
    Pin(sum = hn::MulAdd(x[2], weights[2][v], sum));
    Pin(sum = hn::MulAdd(left, right, sum));
  });
}

struct Paired {
  static constexpr int64_t kRowsPerFloat = 1;
  static constexpr int64_t kDepthPerStep = 3;

  template <int kRows, int kVectors>
  static HWY_INLINE void Multiply(Panel& panel, const float* rows, Tile<kRows, kVectors>& tile) {
    Lookahead ahead = panel.ahead;
    alignas(64) float totals[kRows * kVectors * kLanes];
    const auto total = [&](int row, int v) { return totals + (row * kVectors + v) * kLanes; };
    tile.ForSums([&](Vector&, int row, int v) {
      Whole::Store(
          hn::Sub(Whole::Load(panel.terms + v * kLanes), Splat(rows[row * kRowStride + kRowTerm])),
          total(row, v));
    });
    const float* a = rows;
    const float* b = panel.b;
    const float* const end = rows + panel.depth / 3 * 3;
    while (true) {
      asm volatile("" : : "r"(totals) : "memory");  // There are no registers for them.
      tile.ForSums([](Vector& sum, int, int) { sum = hn::Zero(kFloats); });
      for (const float* const stop = std::min(a + kTermsPerSum, end); a != stop;
           a += 3, b += 3 * kPanelWidth) {
        ahead.Fetch();
        AddTriple(a, b, tile);
      }
      tile.ForSums(
          [&](Vector& sum, int row, int v) { sum = hn::Add(sum, Whole::Load(total(row, v))); });
      if (a == end) break;
      tile.ForSums([&](Vector& sum, int row, int v) { Whole::Store(sum, total(row, v)); });
    }
    panel.ahead.next = ahead.next;
    for (; a != rows + panel.depth; ++a, b += kPanelWidth) {
      tile.ForSums([&](Vector& sum, int row, int v) {
        sum = hn::MulAdd(Splat(a[row * kRowStride]), hn::Load(kFloats, b + v * kLanes), sum);
      });
    }
    tile.ForSums([&](Vector& sum, int row, int) {
      sum = hn::Mul(sum, Splat(rows[row * kRowStride + kRowScale]));
    });
  }
};

// A slice of a row of A, times the scales of B's rows.
struct Gathered {
  HWY_INLINE void Fill(const float* source, const DepthSlice& slice, const float* scales) {
    Vector squares = hn::Zero(kFloats);
    size_t count = 0;
    int64_t done = 0;
    for (const DepthRun run : slice.runs) {
      ForVectors(run.length, [&](int64_t k, auto access) {
        const Vector value =
            hn::Mul(access.Load(source + run.offset + k), access.Load(scales + done + k));
        squares = hn::MulAdd(value, value, squares);
        count += hn::CountTrue(kFloats, hn::Ne(value, hn::Zero(kFloats)));
        Whole::Store(value, values + done + k);
      });
      done += run.length;
    }
    if (done % kLanes != 0) Whole::Store(hn::Zero(kFloats), values + done);
    mean_square = hn::ReduceSum(kFloats, squares) / static_cast<float>(slice.depth);
    nonzeros = static_cast<int64_t>(count);
  }

  // Scaled to the size of the weights, and followed by its two numbers.
  HWY_INLINE void WriteDense(int64_t depth, float* row) const {
    constexpr int64_t kGroup = 3 * kLanes;
    const int32_t exponent = ((std::bit_cast<int32_t>(mean_square) >> 23) - 126) >> 1;
    const Vector factor = Splat(std::bit_cast<float>((127 - exponent) << 23));
    const auto successors = hn::Iota(hn::RebindToSigned<decltype(kFloats)>(), 1);
    Vector term = hn::Zero(kFloats);
    for (int64_t k = 0; k < depth; k += kGroup) {
      Vector group[3];
      Repeat<3>([&](int v) {
        group[v] = hn::Mul(Whole::Load(values + k + v * kLanes), factor);
        Whole::Store(group[v], row + k + v * kLanes);
      });
      // A bit for each element that starts a whole triple. No two of those share a lane.
      const uint64_t starts =
          0x249249249249 & ((uint64_t{1} << std::min(depth / 3 * 3 - k, kGroup)) - 1);
      __m512 products = _mm512_setzero_ps();
      Repeat<3>([&](int v) {
        const __m512 next =
            _mm512_permutex2var_ps(group[v].raw, successors.raw, group[std::min(v + 1, 2)].raw);
        products = _mm512_mask_mul_ps(products, starts >> (v * kLanes), group[v].raw, next);
      });
      term = hn::Add(term, Vector{products});
    }
    row[kRowScale] = std::bit_cast<float>((127 + exponent) << 23);
    row[kRowTerm] = hn::ReduceSum(kFloats, term);
  }

  alignas(64) float values[kMaxSliceDepth + kLanes];
  float mean_square;
  int64_t nonzeros;
};

// The scratch holds dense rows from its start and sparse pairs up to `pairs_end`, then the sums of
// the sparse rows, and then these lists of where each row starts in C.
struct StagedRows {
  static SparsePair* PairsEnd(const StagedBlock& block) {
    return reinterpret_cast<SparsePair*>(block.scratch +
                                         (block.row_offsets.size() + 1) * kRowStride);
  }
  static float* Sums(const StagedBlock& block) { return reinterpret_cast<float*>(PairsEnd(block)); }
  static StagedRows& Of(const StagedBlock& block) {
    return *reinterpret_cast<StagedRows*>(Sums(block) +
                                          (block.row_offsets.size() + 1) * kSparseWidth);
  }

  size_t dense_count;
  size_t sparse_count;
  int64_t dense[kMaxBlockRows];
  int64_t sparse[kMaxBlockRows];
};
static_assert(sizeof(StagedRows) <= kRowStride * sizeof(float));

// Each row's own elements choose its kernel, so its result depends on no other row.
HWY_FLATTEN void Stage(const StagedBlock& block, const DepthSlice& slice) {
  constexpr int64_t kAtOnce = 4;  // So that their latencies overlap.
  const int64_t rows = std::ssize(block.row_offsets);
  const float* const scales = block.b + Places(block).row_scales + slice.begin;
  const int64_t most_nonzeros = slice.depth * kSparsePercent / 100;
  StagedRows& staged = StagedRows::Of(block);
  staged.dense_count = staged.sparse_count = 0;
  SparsePair* pair = StagedRows::PairsEnd(block);
  std::array<Gathered, kAtOnce + 1> memory;
  std::array<Gathered*, kAtOnce> some;
  for (size_t i = 0; i < some.size(); ++i) some[i] = &memory[i];
  Gathered* waiting = &memory.back();  // The last sparse row, if it has no partner yet.
  for (int64_t first = 0; first < rows; first += kAtOnce) {
    const int64_t count = std::min(kAtOnce, rows - first);
    for (int64_t i = 0; i < count; ++i)
      some[i]->Fill(block.a + block.row_offsets[first + i], slice, scales);
    for (int64_t i = 0; i < count; ++i) {
      const Gathered& row = *some[i];
      const int64_t element = (first + i) * block.c_stride;
      if (row.nonzeros > most_nonzeros && row.mean_square > 1e-30F && row.mean_square < 1e30F) {
        row.WriteDense(slice.depth, block.scratch + staged.dense_count * kRowStride);
        staged.dense[staged.dense_count++] = element;
        continue;
      }
      staged.sparse[staged.sparse_count++] = element;
      if (staged.sparse_count % 2 == 0) {
        (--pair)->Fill(waiting->values, row.values, slice.depth);
      } else {
        std::swap(waiting, some[i]);
      }
    }
  }
  if (staged.sparse_count % 2 != 0) (--pair)->Fill(waiting->values, waiting->values, slice.depth);
}

void Multiply(const StagedBlock& block) {
  const Places places(block);
  const float* const scales = block.b + places.column_scales;
  const float* terms = block.b + places.column_terms + block.first_column;
  for (const DepthSlice& slice : block.slices) {
    if (!block.is_staged) Stage(block, slice);
    const StagedRows& staged = StagedRows::Of(block);
    const std::span dense(staged.dense, staged.dense_count);
    const std::span sparse(staged.sparse, staged.sparse_count);
    for (int64_t first = 0; first < block.columns; first += kSparseWidth) {
      const int64_t end = std::min(first + kSparseWidth, block.columns);
      const auto multiply_sparse = [&] {
        MultiplySparse({StagedRows::PairsEnd(block), sparse, slice.depth,
                        WeightsOf<Paired>(block, slice, first),
                        WeightsAfter<Paired>(block, slice, sdk::RoundUp(end, kPanelWidth)),
                        block.depth() * kPanelWidth, StagedRows::Sums(block),
                        Target(block, slice, first, scales)});
      };
      // The longer work goes first, and hides the fetching of the weights.
      if (sparse.size() > dense.size()) multiply_sparse();
      for (int64_t column = first; column < end && !dense.empty(); column += kPanelWidth)
        MultiplyPanel<Paired>(block, slice, column, dense, terms + column, scales);
      if (!sparse.empty() && sparse.size() <= dense.size()) multiply_sparse();
    }
    terms += places.width;
  }
}

}  // namespace
}  // namespace tenon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

namespace tenon::cpu {

const StagedMethod* PairedMethod() {
  using namespace HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)
  static constexpr StagedMethod kMethod{
      .tiling = {kPanelWidth, kTileRows, kPanelWidth, kMaxSliceDepth * 2 / 3},
      .name = "paired",
      .row_size = kRowStride + kSparseWidth,
      .block_width = kSparseWidth,
      .prepares_quickly = false,
      .suits =
          [](int64_t depth, int64_t columns) {
            return depth >= 48 && columns >= 64 && depth * columns >= 96 * 128;
          },
      .size =
          [](std::span<const DepthSlice> slices, int64_t columns) {
            return Places(slices.back().begin + slices.back().depth, columns, std::ssize(slices))
                .end;
          },
      .prepare = Balance,
      .multiply = Multiply};
  return &kMethod;
}

}  // namespace tenon::cpu
#endif
