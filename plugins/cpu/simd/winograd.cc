// Winograd's minimal filtering for 3x3 kernels. A tile of m x m outputs takes (m + 2)^2
// multiplications per pair of channels instead of 9 m^2. Each transform works on whole vectors of
// channels, first down the columns of a tile and then along its rows.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/cpu/simd/winograd.cc"
#include "hwy/foreach_target.h"

#include <array>

#include "plugins/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::cpu::HWY_NAMESPACE {
namespace {

template <size_t kSize>
using Line = std::array<Vector, kSize>;

// It interpolates at 0, 1, -1 and infinity.
struct TwoByTwo {
  static constexpr size_t kTile = 2;

  static HWY_INLINE Line<4> Input(const Line<4>& d) {
    return {hn::Sub(d[0], d[2]), hn::Add(d[2], d[1]), hn::Sub(d[2], d[1]), hn::Sub(d[3], d[1])};
  }

  static HWY_INLINE Line<4> Kernel(const Line<3>& g) {
    const Vector even = hn::Mul(hn::Add(g[0], g[2]), Splat(0.5F));
    return {g[0], hn::MulAdd(g[1], Splat(0.5F), even), hn::NegMulAdd(g[1], Splat(0.5F), even),
            g[2]};
  }

  static HWY_INLINE Line<2> Output(const Line<4>& m) {
    return {hn::Add(m[0], hn::Add(m[1], m[2])), hn::Add(hn::Sub(m[1], m[2]), m[3])};
  }
};

// It interpolates at 0, A, -A, B, -B and infinity. These points round much less than the usual 1
// and 2, and their powers are still exact.
struct FourByFour {
  static constexpr size_t kTile = 4;
  static constexpr float kA = 0.625F;
  static constexpr float kB = 1.5F;
  static constexpr float kAA = kA * kA;
  static constexpr float kBB = kB * kB;

  static HWY_INLINE Line<6> Input(const Line<6>& d) {
    const Vector even_a = hn::NegMulAdd(d[2], Splat(kBB), d[4]);
    const Vector odd_a = hn::NegMulAdd(d[1], Splat(kBB), d[3]);
    const Vector even_b = hn::NegMulAdd(d[2], Splat(kAA), d[4]);
    const Vector odd_b = hn::NegMulAdd(d[1], Splat(kAA), d[3]);
    return {hn::NegMulAdd(hn::NegMulAdd(d[0], Splat(kBB), d[2]), Splat(kAA), even_a),
            hn::MulAdd(odd_a, Splat(kA), even_a),
            hn::NegMulAdd(odd_a, Splat(kA), even_a),
            hn::MulAdd(odd_b, Splat(kB), even_b),
            hn::NegMulAdd(odd_b, Splat(kB), even_b),
            hn::NegMulAdd(odd_a, Splat(kAA), hn::NegMulAdd(d[3], Splat(kBB), d[5]))};
  }

  static HWY_INLINE Line<6> Kernel(const Line<3>& g) {
    const auto at = [&](float point, float other_squared) {
      const Vector value = hn::MulAdd(hn::MulAdd(g[2], Splat(point), g[1]), Splat(point), g[0]);
      return hn::Mul(value, Splat(1 / (2 * point * point * (point * point - other_squared))));
    };
    return {hn::Mul(g[0], Splat(1 / (kAA * kBB))),
            at(kA, kBB),
            at(-kA, kBB),
            at(kB, kAA),
            at(-kB, kAA),
            g[2]};
  }

  static HWY_INLINE Line<4> Output(const Line<6>& m) {
    const Vector even_a = hn::Add(m[1], m[2]);
    const Vector odd_a = hn::Sub(m[1], m[2]);
    const Vector even_b = hn::Add(m[3], m[4]);
    const Vector odd_b = hn::Sub(m[3], m[4]);
    return {hn::Add(m[0], hn::Add(even_a, even_b)),
            hn::MulAdd(odd_a, Splat(kA), hn::Mul(odd_b, Splat(kB))),
            hn::MulAdd(even_a, Splat(kAA), hn::Mul(even_b, Splat(kBB))),
            hn::MulAdd(odd_a, Splat(kAA * kA), hn::MulAdd(odd_b, Splat(kBB * kB), m[5]))};
  }
};

// Applies `transform` in both directions to the square that `load(row, column)` gives, and calls
// `store(row, line)` for each row of the result.
template <size_t kFrom, size_t kTo, class Load, class Store>
HWY_INLINE void TransformSquare(Line<kTo> (*transform)(const Line<kFrom>&), const Load& load,
                                const Store& store) {
  std::array<Line<kFrom>, kTo> half;
  HWY_UNROLL(6)
  for (size_t column = 0; column < kFrom; ++column) {
    Line<kFrom> line;
    HWY_UNROLL(6)
    for (size_t row = 0; row < kFrom; ++row) line[row] = load(row, column);
    const Line<kTo> result = transform(line);
    HWY_UNROLL(6)
    for (size_t row = 0; row < kTo; ++row) half[row][column] = result[row];
  }
  HWY_UNROLL(6)
  for (size_t row = 0; row < kTo; ++row) store(row, transform(half[row]));
}

template <class Access>
HWY_INLINE auto StoreSpread(float* points, int64_t stride, Access access) {
  return [=]<size_t kSize>(size_t row, const Line<kSize>& line) {
    HWY_UNROLL(6)
    for (size_t column = 0; column < kSize; ++column) {
      access.Store(line[column], points + (row * kSize + column) * stride);
    }
  };
}

template <class Method>
HWY_FLATTEN bool TransformKernels(const float* taps, int64_t count, float* points) {
  auto is_finite = hn::SetMask(kFloats, true);
  for (int64_t i = 0; i < count; i += kLanes) {
    const auto load = [&](size_t row, size_t column) {
      const Vector weights = Whole::Load(taps + (row * 3 + column) * count + i);
      is_finite = hn::And(is_finite, hn::Lt(hn::Abs(weights), Splat(1e30F)));
      return weights;
    };
    TransformSquare(Method::Kernel, load, StoreSpread(points + i, count, Whole{}));
  }
  return hn::AllTrue(kFloats, is_finite);
}

template <class Method>
HWY_FLATTEN void TransformInput(const float* const* pixels, int64_t channels, float* points,
                                int64_t stride) {
  ForVectors(channels, [&](int64_t i, auto access) {
    const auto load = [&](size_t row, size_t column) {
      return access.Load(pixels[row * (Method::kTile + 2) + column] + i);
    };
    TransformSquare(Method::Input, load, StoreSpread(points + i, stride, Whole{}));
  });
}

template <class Method>
HWY_FLATTEN void TransformOutput(const WinogradOutput& given) {
  constexpr size_t kTile = Method::kTile;
  const WinogradOutput tile = given;  // A copy cannot alias the stores.
  ForVectors(tile.channels, [&](int64_t i, auto access) {
    const auto load = [&](size_t row, size_t column) {
      return access.Load(tile.points + (row * (kTile + 2) + column) * tile.channels + i);
    };
    const auto store = [&](size_t row, Line<kTile> line) {
      if (static_cast<int64_t>(row) >= tile.rows) return;
      const auto for_sums = [&](const auto& body) {
        HWY_UNROLL(4)
        for (int64_t column = 0; column < static_cast<int64_t>(kTile); ++column) {
          if (column < tile.columns)
            body(line[column], i, row * tile.row_stride + column * tile.pixel_stride + i, access);
        }
      };
      FinishAll(for_sums, tile.epilogue);
      for_sums(
          [&](Vector& sum, int64_t, int64_t at, auto) { access.Store(sum, tile.result + at); });
    };
    TransformSquare(Method::Output, load, store);
  });
  for (int64_t row = 0; row < tile.rows; ++row) {
    for (int64_t column = 0; column < tile.columns; ++column) {
      FinishActivation(tile.epilogue,
                       tile.result + row * tile.row_stride + column * tile.pixel_stride,
                       tile.channels);
    }
  }
}

template <class Method>
WinogradMethod MethodOf() {
  return {Method::kTile, TransformKernels<Method>, TransformInput<Method>, TransformOutput<Method>};
}

WinogradFunctions WinogradTable() { return {MethodOf<TwoByTwo>(), MethodOf<FourByFour>()}; }

}  // namespace

}  // namespace tenon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::cpu {

HWY_EXPORT(WinogradTable);

WinogradFunctions WinogradFunctionsFor(size_t target) {
  return HWY_DISPATCH_TABLE(WinogradTable)[target]();
}

}  // namespace tenon::cpu
#endif
