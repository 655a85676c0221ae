#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/cpu/simd/rows.cc"
#include "hwy/foreach_target.h"

#include <algorithm>
#include <cmath>

#include "hwy/contrib/algo/find-inl.h"
#include "plugins/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::cpu::HWY_NAMESPACE {
namespace {

// Long sums are made of short ones, so that rounding errors stay small.
constexpr int64_t kTermsPerSum = 256;

// Adds up `term(index, access)` over `count` elements.
template <class Term>
HWY_INLINE double Sum(int64_t count, const Term& term) {
  double total = 0;
  for (int64_t begin = 0; begin < count; begin += kTermsPerSum * kLanes) {
    const int64_t end = std::min(begin + kTermsPerSum * kLanes, count);
    Vector even = hn::Zero(kFloats);
    Vector odd = hn::Zero(kFloats);
    int64_t i = begin;
    for (; i + 2 * kLanes <= end; i += 2 * kLanes) {
      even = hn::Add(even, term(i, Whole{}));
      odd = hn::Add(odd, term(i + kLanes, Whole{}));
    }
    ForVectors(end - i, [&](int64_t rest, auto access) {
      even = hn::Add(even, access.Fill(term(i + rest, access), 0));
    });
    total += hn::ReduceSum(kFloats, hn::Add(even, odd));
  }
  return total;
}

HWY_INLINE double Sum(const float* x, int64_t count) {
  return Sum(count, [&](int64_t i, auto access) { return access.Load(x + i); });
}

HWY_FLATTEN void Softmax(const float* x, float* y, int64_t count, bool takes_logarithm) {
  Vector highest = Splat(-kInfinity);
  ForVectors(count, [&](int64_t i, auto access) {
    highest = hn::Max(highest, access.Fill(access.Load(x + i), -kInfinity));
  });
  const Vector top = hn::MaxOfLanes(kFloats, highest);
  // NaN, or an infinite top, makes the sum NaN.
  const auto shifted = [&](int64_t i, auto access) { return hn::Sub(access.Load(x + i), top); };
  if (takes_logarithm) {
    const Vector logarithm = Splat(static_cast<float>(std::log(
        Sum(count, [&](int64_t i, auto access) { return QuickExp(shifted(i, access)); }))));
    return ForVectors(count, [&](int64_t i, auto access) {
      access.Store(hn::Sub(shifted(i, access), logarithm), y + i);
    });
  }
  const double total = Sum(count, [&](int64_t i, auto access) {
    const Vector power = QuickExp(shifted(i, access));
    access.Store(power, y + i);
    return power;
  });
  const Vector factor = Splat(1 / static_cast<float>(total));
  ForVectors(count, [&](int64_t i, auto access) {
    access.Store(hn::Mul(access.Load(y + i), factor), y + i);
  });
}

HWY_FLATTEN Moments LayerNorm(const float* x, float* y, int64_t count, const float* scale,
                              const float* bias, float epsilon) {
  const auto mean = static_cast<float>(Sum(x, count) / static_cast<double>(count));
  const auto centered = [&](int64_t i, auto access) {
    return hn::Sub(access.Load(x + i), Splat(mean));
  };
  const double squares = Sum(count, [&](int64_t i, auto access) {
    const Vector difference = centered(i, access);
    return hn::Mul(difference, difference);
  });
  const auto factor =
      static_cast<float>(1 / std::sqrt(squares / static_cast<double>(count) + epsilon));
  ForVectors(count, [&](int64_t i, auto access) {
    Vector result = hn::Mul(centered(i, access), Splat(factor));
    if (scale != nullptr) result = hn::Mul(result, access.Load(scale + i));
    if (bias != nullptr) result = hn::Add(result, access.Load(bias + i));
    access.Store(result, y + i);
  });
  return {mean, factor};
}

// Calls `body(start, combine)` with a reduction's neutral element and its step.
template <class Body>
HWY_INLINE void VisitReduction(sdk::Reduction op, const Body& body) {
  if (op == sdk::Reduction::kMax) {
    body(-kInfinity, [](Vector a, Vector b) HWY_ATTR { return Larger(a, b); });
  } else if (op == sdk::Reduction::kMin) {
    body(kInfinity, [](Vector a, Vector b) HWY_ATTR { return Smaller(a, b); });
  } else {
    body(0.0F, [](Vector a, Vector b) HWY_ATTR { return hn::Add(a, b); });
  }
}

HWY_FLATTEN float ReduceRow(sdk::Reduction op, const float* x, int64_t count) {
  if (op == sdk::Reduction::kSum) return static_cast<float>(Sum(x, count));
  if (op == sdk::Reduction::kMean) {
    return static_cast<float>(Sum(x, count) / static_cast<double>(count));
  }
  // The least is the negated largest of the negated. NaN is tracked apart, off the critical path.
  const float sign = op == sdk::Reduction::kMax ? 1 : -1;
  Vector extreme = Splat(-kInfinity);
  auto any_nan = hn::MaskFalse(kFloats);
  ForVectors(count, [&](int64_t i, auto access) {
    const Vector value = access.Fill(hn::Mul(access.Load(x + i), Splat(sign)), -kInfinity);
    extreme = hn::Max(extreme, value);
    any_nan = hn::Or(any_nan, hn::IsNaN(value));
  });
  if (!hn::AllFalse(kFloats, any_nan)) return std::numeric_limits<float>::quiet_NaN();
  return sign * hn::ReduceMax(kFloats, extreme);
}

HWY_FLATTEN void ReduceColumns(sdk::Reduction op, const float* x, int64_t rows, int64_t stride,
                               int64_t columns, float* y) {
  // Few enough rows that their cache lines survive from one vector of columns to the next.
  constexpr int64_t kRowsPerPass = 16;
  VisitReduction(op, [&](float start, auto combine) {
    std::fill_n(y, columns, start);
    if (rows > kRowsPerPass * kTermsPerSum) {
      constexpr int64_t kWidth = 256;
      const int64_t half = rows / 2;
      const sdk::Reduction part = op == sdk::Reduction::kMean ? sdk::Reduction::kSum : op;
      ReduceColumns(part, x, half, stride, columns, y);
      for (int64_t column = 0; column < columns; column += kWidth) {
        float lower[kWidth];
        const int64_t width = std::min(kWidth, columns - column);
        ReduceColumns(part, x + half * stride + column, rows - half, stride, width, lower);
        ForVectors(width, [&](int64_t i, auto access) {
          float* upper = y + column + i;
          access.Store(combine(access.Load(upper), access.Load(lower + i)), upper);
        });
      }
      return;
    }
    for (int64_t begin = 0; begin < rows; begin += kRowsPerPass) {
      const int64_t end = std::min(begin + kRowsPerPass, rows);
      ForVectors(columns, [&](int64_t i, auto access) {
        Vector result = Splat(start);
        for (int64_t row = begin; row < end; ++row) {
          result = combine(result, access.Load(x + row * stride + i));
        }
        access.Store(combine(access.Load(y + i), result), y + i);
      });
    }
  });
  if (op != sdk::Reduction::kMean) return;
  ForVectors(columns, [&](int64_t i, auto access) {
    access.Store(hn::Div(access.Load(y + i), Splat(static_cast<float>(rows))), y + i);
  });
}

HWY_FLATTEN std::pair<float, float> Range(const float* x, int64_t count) {
  Vector low = Splat(0);
  Vector high = Splat(0);
  ForVectors(count, [&](int64_t i, auto access) {
    const Vector given = access.Load(x + i);
    const Vector value = hn::IfThenZeroElse(hn::IsNaN(given), given);
    low = hn::Min(low, value);
    high = hn::Max(high, value);
  });
  return {hn::ReduceMin(kFloats, low), hn::ReduceMax(kFloats, high)};
}

int64_t Find(const float* x, int64_t count, float value) {
  return static_cast<int64_t>(hn::Find(kFloats, value, x, count));
}

RowFunctions RowTable() { return {Softmax, LayerNorm, ReduceRow, ReduceColumns, Range, Find}; }

}  // namespace

}  // namespace tenon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::cpu {

HWY_EXPORT(RowTable);

RowFunctions RowFunctionsFor(size_t target) { return HWY_DISPATCH_TABLE(RowTable)[target](); }

}  // namespace tenon::cpu
#endif
