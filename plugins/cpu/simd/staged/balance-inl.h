// The weights of a paired product. Adding an element of A to one of B is accurate only if they are
// of like size, so B's rows and columns are scaled ahead, by powers of two, which is exact.

#ifndef TENON_PLUGINS_CPU_SIMD_STAGED_BALANCE_INL_H_
#define TENON_PLUGINS_CPU_SIMD_STAGED_BALANCE_INL_H_

#include "plugins/cpu/simd/staged/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::cpu::HWY_NAMESPACE {

// After the panels come the scales of the columns, each slice's terms of the columns, and the
// scales of the rows.
struct Places {
  Places(int64_t depth, int64_t columns, int64_t slices)
      : width(sdk::RoundUp(columns, kPanelWidth)),
        column_scales(depth * width),
        column_terms(column_scales + width),
        row_scales(column_terms + slices * width),
        end(row_scales + sdk::RoundUp(depth, kLanes)) {}
  explicit Places(const StagedBlock& block)
      : Places(block.depth(), block.all_columns, std::ssize(block.slices)) {}

  int64_t width;
  int64_t column_scales;
  int64_t column_terms;
  int64_t row_scales;
  int64_t end;
};

constexpr float kLeastColumn = 0x1p-100F;
constexpr float kLeastRow = 0x1p-40F;

// The power of two in (x, 2 x].
HWY_INLINE Vector PowerAbove(Vector x) { return hn::Mul(hn::And(x, Splat(kInfinity)), Splat(2)); }

// The sum of `term(k, weights)` down one vector of a panel's columns.
template <class Term>
HWY_INLINE Vector SumDown(const float* columns, int64_t depth, const Term& term) {
  Vector sum = hn::Zero(kFloats);
  for (int64_t k = 0; k < depth; ++k)
    sum = hn::Add(sum, term(k, Whole::Load(columns + k * kPanelWidth)));
  return sum;
}

// Each row's mean size, once the columns have theirs in common. Empty if a weight is not safely
// finite.
inline std::vector<float> RowSizes(const float* panels, int64_t depth, int64_t columns) {
  std::vector<float> sums(depth * kLanes);
  for (int64_t column = 0; column < columns; column += kLanes) {
    const float* b = panels + column / kPanelWidth * depth * kPanelWidth + column % kPanelWidth;
    const Vector total = SumDown(b, depth, [](int64_t, Vector w) { return hn::Abs(w); });
    if (!hn::AllTrue(kFloats, hn::Lt(total, Splat(1e30F)))) return {};
    const Vector factor = hn::Div(Splat(static_cast<float>(depth) / static_cast<float>(columns)),
                                  hn::Max(total, Splat(kLeastColumn)));
    for (int64_t k = 0; k < depth; ++k) {
      Whole::Store(hn::MulAdd(hn::Abs(Whole::Load(b + k * kPanelWidth)), factor,
                              Whole::Load(&sums[k * kLanes])),
                   &sums[k * kLanes]);
    }
  }
  std::vector<float> sizes(depth);
  for (int64_t k = 0; k < depth; ++k)
    sizes[k] = hn::ReduceSum(kFloats, Whole::Load(&sums[k * kLanes]));
  return sizes;
}

// An element of A rounds with all of a column, even where its own weight is 0. So a matrix with
// many weights that stay tiny, such as one that selects or is banded, is left to the plain method.
inline HWY_FLATTEN bool Balance(float* panels, std::span<const DepthSlice> slices, int64_t columns,
                                float* /*result*/) {
  const int64_t depth = slices.back().begin + slices.back().depth;
  const Places places(depth, columns, std::ssize(slices));
  std::vector<float> factors = RowSizes(panels, depth, columns);
  if (factors.empty()) return false;
  const auto unused = static_cast<float>(
      std::ranges::count_if(factors, [](float size) { return size < kLeastRow; }));
  for (int64_t k = 0; k < depth; ++k) {
    // Scattered signs keep the terms of rows and columns small, even if all numbers are positive.
    const float sign = (static_cast<uint32_t>(k * k) * 0x9E3779B9U) >> 31 != 0 ? -1 : 1;
    const float scale = sign * hn::GetLane(PowerAbove(Splat(std::max(factors[k], kLeastRow))));
    panels[places.row_scales + k] = factors[k] != 0 ? scale : 0;
    factors[k] = 1 / scale;
  }
  for (int64_t column = 0; column < places.width; column += kLanes) {
    float* const b = panels + column / kPanelWidth * depth * kPanelWidth + column % kPanelWidth;
    const Vector size = hn::Div(
        SumDown(b, depth,
                [&](int64_t k, Vector w) { return hn::Abs(hn::Mul(w, Splat(factors[k]))); }),
        Splat(static_cast<float>(depth)));
    const Vector scale = PowerAbove(hn::Max(size, Splat(kLeastColumn)));
    const Vector inverse = hn::Div(Splat(1), scale);
    const Vector tiny = SumDown(b, depth, [&](int64_t k, Vector w) {
      const Vector scaled = hn::Mul(hn::Mul(w, Splat(factors[k])), inverse);
      Whole::Store(scaled, b + k * kPanelWidth);
      return hn::IfThenElseZero(hn::Lt(hn::Abs(scaled), Splat(0x1p-9F)), Splat(1));
    });
    const Vector most = Splat(unused + (static_cast<float>(depth) - unused) / 4);
    if (!hn::AllFalse(kFloats, hn::And(hn::Gt(tiny, most), hn::Gt(size, Splat(kLeastColumn)))))
      return false;
    Whole::Store(hn::IfThenElseZero(hn::Gt(size, Splat(0)), scale),
                 panels + places.column_scales + column);
    float* terms = panels + places.column_terms + column;
    for (const DepthSlice& slice : slices) {
      // In doubles, since every row's result would share their error.
      const hn::ScalableTag<double> doubles;
      const hn::Half<decltype(kFloats)> half;
      for (const int64_t lane : {int64_t{0}, kLanes / 2}) {
        const auto row = [&](int64_t k) {
          return hn::PromoteTo(doubles, hn::LoadU(half, b + k * kPanelWidth + lane));
        };
        auto term = hn::Zero(doubles);
        for (int64_t k = slice.begin; k + 3 <= slice.begin + slice.depth; k += 3)
          term = hn::NegMulAdd(row(k), row(k + 1), term);
        hn::StoreU(hn::DemoteTo(half, term), half, terms + lane);
      }
      terms += places.width;
    }
  }
  return true;
}

}  // namespace tenon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TENON_PLUGINS_CPU_SIMD_STAGED_BALANCE_INL_H_
