// Products that skip zeros, which are half or more of a row after a Relu. Two rows go through four
// panels at once, in stretches of depth whose weights stay in the first-level cache. One row alone
// would wait for its loads, and neighbours have most of their zeros in common.

#ifndef TENON_PLUGINS_CPU_SIMD_STAGED_SPARSE_INL_H_
#define TENON_PLUGINS_CPU_SIMD_STAGED_SPARSE_INL_H_

#include <bit>

#include "plugins/cpu/simd/staged/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::cpu::HWY_NAMESPACE {

constexpr int64_t kSparseWidth = 4 * kPanelWidth;
constexpr int64_t kStretch = 64;
constexpr int64_t kMaxSliceDepth = 960;

// Two staged rows, without the elements that are 0 in both.
struct SparsePair {
  // The rows are padded to whole vectors with zeros.
  HWY_INLINE void Fill(const float* upper, const float* lower, int64_t depth) {
    const hn::Rebind<uint8_t, decltype(kFloats)> bytes;
    size_t count = 0;
    ends[0] = 0;
    for (int64_t k = 0; k < depth; k += kLanes) {
      const Vector both[2]{Whole::Load(upper + k), Whole::Load(lower + k)};
      const __mmask16 is_kept = _mm512_test_epi32_mask(
          _mm512_castps_si512(hn::Or(both[0], both[1]).raw), _mm512_set1_epi32(INT32_MAX));
      Repeat<2>([&](int row) {
        _mm512_storeu_ps(values[row] + count, _mm512_maskz_compress_ps(is_kept, both[row].raw));
      });
      _mm_storeu_epi8(positions + count,
                      _mm_maskz_compress_epi8(is_kept, hn::Iota(bytes, k % kStretch).raw));
      count += std::popcount(is_kept);
      ends[k / kStretch + 1] = count;
    }
  }

  float values[2][kMaxSliceDepth + kLanes];
  uint16_t ends[kMaxSliceDepth / kStretch + 1];  // How many lie before each stretch.
  uint8_t positions[kMaxSliceDepth];             // Within their stretch.
  std::byte
      padding[2 * kRowStride * sizeof(float) - sizeof(values) - sizeof(ends) - sizeof(positions)];
};

// One slice of up to four panels, and the rows that go through it.
struct SparsePanels {
  const SparsePair* pairs_end;  // They lie from the last to the first.
  std::span<const int64_t> elements;
  int64_t depth;
  const float* b;
  const float* next_b;
  int64_t panel_size;
  float* sums;  // kSparseWidth for each row, and one more.
  Target target;
};

template <int kVectors>
HWY_NOINLINE HWY_FLATTEN void MultiplySparse(const SparsePanels& job) {
  constexpr int64_t kStretchSize = kStretch * kPanelWidth;
  const int64_t stretches = sdk::DivideUp(job.depth, kStretch);
  const int64_t rows = std::ssize(job.elements);
  const int64_t panel_size = job.panel_size;
  // A lone pair is better off without the weights that it skips.
  const int64_t fetches = rows > 2 ? sdk::DivideUp(kStretchSize / kLanes, (rows + 1) / 2) : 0;
  for (int64_t stretch = 0; stretch < stretches; ++stretch) {
    const bool is_last = stretch + 1 == stretches;
    const float* const b = job.b + stretch * kStretchSize;
    const float* ahead = is_last ? job.next_b : b + kStretchSize;
    for (int64_t first = 0; first < rows; first += 2) {
      const float* const ahead_end = ahead + fetches * kLanes;
      const auto fetch = [&] {
        Repeat<kVectors / 2>(
            [&](int panel) { __builtin_prefetch(ahead + panel * panel_size, 0, 2); });
        ahead += kLanes;
      };
      const SparsePair& pair = job.pairs_end[-1 - first / 2];
      float* const kept = job.sums + first * kSparseWidth;
      Tile<2, kVectors> tile;
      const auto for_rows = [&](const auto& use) {
        Repeat<2>([&](int row) {
          if (first + row == rows) return;
          use([&, element = job.elements[first + row]](const auto& body) {
            Repeat<kVectors>([&](int v) {
              Vector& sum = tile.sums[row * kVectors + v];
              v + 2 < kVectors ? body(sum, v * kLanes, element + v * kLanes, Whole{})
                               : body(sum, v * kLanes, element + v * kLanes, job.target.LanesOf(v));
            });
          });
        });
      };
      if (is_last) for_rows([&](const auto& for_sums) { job.target.Prefetch(for_sums); });
      tile.ForSums([&](Vector& sum, int row, int v) {
        sum =
            stretch != 0 ? Whole::Load(kept + row * kSparseWidth + v * kLanes) : hn::Zero(kFloats);
      });
      for (int64_t i = pair.ends[stretch], end = pair.ends[stretch + 1]; i < end; ++i) {
        if (ahead != ahead_end) fetch();
        Vector values[2];
        Repeat<2>([&](int row) { Pin(values[row] = Splat(pair.values[row][i])); });
        const float* const weights = b + pair.positions[i] * kPanelWidth;
        Repeat<kVectors>([&](int v) {
          Vector weight = hn::Load(kFloats, weights + v / 2 * panel_size + v % 2 * kLanes);
          Pin(weight);
          Repeat<2>([&](int row) {
            Vector& sum = tile.sums[row * kVectors + v];
            Pin(sum = hn::MulAdd(values[row], weight, sum));
          });
        });
      }
      while (ahead != ahead_end) fetch();
      if (is_last) {
        for_rows([&](const auto& for_sums) { job.target.Add(for_sums); });
      } else {
        tile.ForSums([&](Vector& sum, int row, int v) {
          Whole::Store(sum, kept + row * kSparseWidth + v * kLanes);
        });
      }
    }
  }
}

inline void MultiplySparse(const SparsePanels& job) {
  constexpr std::array kKernels{MultiplySparse<2>, MultiplySparse<4>, MultiplySparse<6>,
                                MultiplySparse<8>};
  kKernels[(std::min(job.target.columns, kSparseWidth) - 1) / kPanelWidth](job);
}

}  // namespace tenon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TENON_PLUGINS_CPU_SIMD_STAGED_SPARSE_INL_H_
