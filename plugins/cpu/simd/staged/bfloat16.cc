// Products of factors that are rounded to bfloat16, and added in float32. In a panel, each float's
// place holds one column's weights for two rows.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/cpu/simd/staged/bfloat16.cc"
#include "hwy/foreach_target.h"

#include "plugins/cpu/simd/vector-inl.h"

#if HWY_TARGET == HWY_AVX3_ZEN4
#include "plugins/cpu/simd/staged/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::cpu::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<hwy::bfloat16_t> kNarrow;

HWY_FLATTEN bool Prepare(float* panels, std::span<const DepthSlice> slices, int64_t columns,
                         float* result) {
  const int64_t depth = slices.back().begin + slices.back().depth;
  const hn::RebindToUnsigned<decltype(kFloats)> words;
  const auto rounded = [&](const float* weights) {
    const hn::Rebind<hwy::bfloat16_t, decltype(kFloats)> half;
    return hn::BitCast(words, hn::PromoteTo(kFloats, hn::DemoteTo(half, Whole::Load(weights))));
  };
  for (int64_t panel = 0; panel * kPanelWidth < columns; ++panel) {
    for (int64_t k = 0; k < depth; k += 2) {
      for (int64_t lane = 0; lane < kPanelWidth; lane += kLanes, result += kLanes) {
        const float* const even = panels + (panel * depth + k) * kPanelWidth + lane;
        const auto odd = k + 1 < depth ? rounded(even + kPanelWidth) : hn::Zero(words);
        Whole::Store(hn::BitCast(kFloats, hn::Or(hn::ShiftRight<16>(rounded(even)), odd)), result);
      }
    }
  }
  return true;
}

struct Bfloat16 {
  static constexpr int64_t kRowsPerFloat = 2;
  static constexpr int64_t kDepthPerStep = 2;

  template <int kRows, int kVectors>
  static HWY_INLINE void Multiply(Panel& panel, const float* a, Tile<kRows, kVectors>& tile) {
    tile.ForSums([](Vector& sum, int, int) { sum = hn::Zero(kFloats); });
    Lookahead ahead = panel.ahead;
    const float* const end = a + sdk::DivideUp(panel.depth, 2);
    for (const float* b = panel.b; a != end; ++a, b += kPanelWidth) {
      ahead.Fetch();
      Vector weights[kVectors];
      Repeat<kVectors>([&](int v) { Pin(weights[v] = hn::Load(kFloats, b + v * kLanes)); });
      Vector factors;
      tile.ForSums([&](Vector& sum, int row, int v) {
        if (v == 0) Pin(factors = Splat(a[row * kRowStride]));
        Vector unused = hn::Zero(kFloats);
        Pin(sum = hn::ReorderWidenMulAccumulate(kFloats, hn::BitCast(kNarrow, factors),
                                                hn::BitCast(kNarrow, weights[v]), sum, unused));
      });
    }
    panel.ahead.next = ahead.next;
  }
};

static_assert(HWY_NATIVE_DOT_BF16, "one sum must hold both products");

HWY_FLATTEN void Stage(const StagedBlock& block, const DepthSlice& slice) {
  float* memory = block.scratch;
  for (const int64_t offset : block.row_offsets) {
    auto* next = reinterpret_cast<hwy::bfloat16_t*>(std::exchange(memory, memory + kRowStride));
    for (const DepthRun run : slice.runs) {
      const float* const source = block.a + offset + run.offset;
      int64_t k = 0;
      for (; k + 2 * kLanes <= run.length; k += 2 * kLanes) {
        hn::StoreU(hn::OrderedDemote2To(kNarrow, Whole::Load(source + k),
                                        Whole::Load(source + k + kLanes)),
                   kNarrow, next + k);
      }
      if (const size_t rest = run.length - k) {
        const Vector upper = Part{rest - std::min<size_t>(rest, kLanes)}.Load(source + k + kLanes);
        hn::StoreU(hn::OrderedDemote2To(kNarrow, Part{rest}.Load(source + k), upper), kNarrow,
                   next + k);
      }
      next += run.length;
    }
    if (slice.depth % 2 != 0) *next = hwy::bfloat16_t::FromBits(0);
  }
}

void Multiply(const StagedBlock& block) {
  std::array<int64_t, kMaxBlockRows> storage;
  const std::span elements(storage.data(), block.row_offsets.size());
  for (int64_t row = 0; row < std::ssize(elements); ++row) elements[row] = row * block.c_stride;
  for (const DepthSlice& slice : block.slices) {
    if (!block.is_staged) Stage(block, slice);
    for (int64_t column = 0; column < block.columns; column += kPanelWidth)
      MultiplyPanel<Bfloat16>(block, slice, column, elements);
  }
}

}  // namespace
}  // namespace tenon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

namespace tenon::cpu {

const StagedMethod* Bfloat16Method() {
  using namespace HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)
  static constexpr StagedMethod kMethod{
      .tiling = {kPanelWidth, kTileRows, kPanelWidth, /*slice_depth=*/1152},
      .name = "bfloat16",
      .row_size = kRowStride,
      .block_width = kPanelWidth,
      .prepares_quickly = true,
      .suits =
          [](int64_t depth, int64_t columns) {
            return depth >= 16 && columns >= 16 && depth * columns >= 1024;
          },
      .size =
          [](std::span<const DepthSlice> slices, int64_t columns) {
            return sdk::DivideUp(slices.back().begin + slices.back().depth, 2) *
                   sdk::RoundUp(columns, kPanelWidth);
          },
      .prepare = Prepare,
      .multiply = Multiply};
  return &kMethod;
}

}  // namespace tenon::cpu
#endif
