#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/cpu/simd/elementwise.cc"
#include "hwy/foreach_target.h"

#include <numbers>

#include "hwy/contrib/math/math-inl.h"
#include "plugins/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::cpu::HWY_NAMESPACE {
namespace {

// Highway's functions are defined on part of the range only.
HWY_INLINE Vector Exp(Vector x) {
  const auto is_ordinary = hn::Lt(hn::Abs(x), Splat(87));
  if (hn::AllTrue(kFloats, is_ordinary)) return QuickExp(x);
  const Vector extreme = hn::Exp(kFloats, hn::Min(x, Splat(100)));
  return hn::IfThenElse(is_ordinary, QuickExp(x), hn::IfThenElse(hn::IsNaN(x), x, extreme));
}

HWY_INLINE Vector Log(Vector x) {
  const auto is_ordinary = hn::And(hn::Gt(x, Splat(0)), hn::Lt(x, Splat(kInfinity)));
  // The root is right for what remains: infinite for infinity, and NaN below zero.
  const Vector special = hn::IfThenElse(hn::Eq(x, Splat(0)), Splat(-kInfinity), hn::Sqrt(x));
  return hn::IfThenElse(is_ordinary, hn::Log(kFloats, x), special);
}

HWY_INLINE Vector Tanh(Vector x) { return hn::IfThenElse(hn::IsNaN(x), x, hn::Tanh(kFloats, x)); }

// A minimax rational fit on [-3.9, 3.9], with a relative error below 4e-7. Past that, erf rounds to
// exactly 1, which GELU needs to reach 0.
HWY_INLINE Vector Erf(Vector x) {
  const Vector square = hn::Mul(x, x);
  const Vector above = Polynomial(square, 1.12837915F, 0.189667594F, 0.0526681874F, 0.00373837989F,
                                  0.000285063102F, 2.06646924e-06F);
  const Vector below = Polynomial(square, 1.0F, 0.50142131F, 0.113819279F, 0.0149143446F,
                                  0.00115738464F, 3.82700263e-05F);
  return hn::IfThenElse(hn::Gt(square, Splat(3.9F * 3.9F)), hn::CopySignToAbs(Splat(1), x),
                        hn::Div(hn::Mul(x, above), below));
}

// numerator * sigmoid(x)
HWY_INLINE Vector TimesSigmoid(Vector numerator, Vector x) {
  return hn::Div(numerator, hn::Add(Splat(1), QuickExp(hn::Neg(x))));
}

HWY_INLINE Vector HardSigmoid(Vector x, float alpha, float beta) {
  return Clamped(hn::MulAdd(x, Splat(alpha), Splat(beta)), Splat(0), Splat(1));
}

HWY_INLINE Vector Gelu(Vector x) {
  const Vector half = hn::Mul(x, Splat(0.5F));
  return hn::MulAdd(half, Erf(hn::Mul(x, Splat(1 / std::numbers::sqrt2_v<float>))), half);
}

// (1 + tanh(u)) / 2 is sigmoid(2 u).
HWY_INLINE Vector GeluTanh(Vector x) {
  constexpr auto kFactor = static_cast<float>(2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
  return TimesSigmoid(x, hn::Mul(x, Polynomial(hn::Mul(x, x), kFactor, kFactor * 0.044715F)));
}

template <class Function>
HWY_NOINLINE HWY_FLATTEN void Map(const float* x, float* y, int64_t count, Function function) {
  ForVectors(count,
             [=](int64_t i, auto access) { access.Store(function(access.Load(x + i)), y + i); });
}

template <bool kRepeatA, bool kRepeatB, class Function>
HWY_FLATTEN void Combine(BinaryOperand a, BinaryOperand b, float* y, int64_t y_stride, int64_t rows,
                         int64_t columns, Function function) {
  for (int64_t row = 0; row < rows; ++row) {
    const float* left = a.data + row * a.row_stride;
    const float* right = b.data + row * b.row_stride;
    float* result = y + row * y_stride;
    const Vector first_left = Splat(*left);
    const Vector first_right = Splat(*right);
    ForVectors(columns, [&](int64_t i, auto access) {
      access.Store(function(kRepeatA ? first_left : access.Load(left + i),
                            kRepeatB ? first_right : access.Load(right + i)),
                   result + i);
    });
  }
}

void Binary(sdk::Binary op, BinaryOperand a, BinaryOperand b, float* y, int64_t y_stride,
            int64_t rows, int64_t columns) {
  const auto run = [&](auto function) {
    using Function = decltype(function);
    const auto loop =
        a.is_repeated
            ? (b.is_repeated ? Combine<true, true, Function> : Combine<true, false, Function>)
        : b.is_repeated ? Combine<false, true, Function>
                        : Combine<false, false, Function>;
    loop(a, b, y, y_stride, rows, columns, function);
  };
  using enum sdk::Binary;
  switch (op) {
    case kAdd:
      return run([](Vector l, Vector r) HWY_ATTR { return hn::Add(l, r); });
    case kSub:
      return run([](Vector l, Vector r) HWY_ATTR { return hn::Sub(l, r); });
    case kMul:
      return run([](Vector l, Vector r) HWY_ATTR { return hn::Mul(l, r); });
    case kDiv:
      return run([](Vector l, Vector r) HWY_ATTR { return hn::Div(l, r); });
    case kMin:
      return run([](Vector l, Vector r) HWY_ATTR { return Smaller(l, r); });
    case kMax:
      return run([](Vector l, Vector r) HWY_ATTR { return Larger(l, r); });
    default:
      sdk::Fail(TENON_FAILED, "this binary operator has no vector loop");
  }
}

}  // namespace

void Unary(const sdk::Activation& function, const float* x, float* y, int64_t count) {
  const float alpha = function.alpha;
  const float beta = function.beta;
  const auto map = [&](auto apply) { Map(x, y, count, apply); };
  using enum sdk::Unary;
  switch (function.kind) {
    case kIdentity:
      return map([](Vector v) HWY_ATTR { return v; });
    case kAbs:
      return map([](Vector v) HWY_ATTR { return hn::Abs(v); });
    case kCeil:
      return map([](Vector v) HWY_ATTR { return hn::Ceil(v); });
    case kClamp:
      return map([=](Vector v) HWY_ATTR { return Clamped(v, Splat(alpha), Splat(beta)); });
    case kErf:
      return map([](Vector v) HWY_ATTR { return Erf(v); });
    case kExp:
      return map([](Vector v) HWY_ATTR { return Exp(v); });
    case kFloor:
      return map([](Vector v) HWY_ATTR { return hn::Floor(v); });
    case kGelu:
      return map([](Vector v) HWY_ATTR { return Gelu(v); });
    case kGeluTanh:
      return map([](Vector v) HWY_ATTR { return GeluTanh(v); });
    case kHardSigmoid:
      return map([=](Vector v) HWY_ATTR { return HardSigmoid(v, alpha, beta); });
    case kHardSwish:
      return map([](Vector v) HWY_ATTR { return hn::Mul(v, HardSigmoid(v, 1.0F / 6, 0.5F)); });
    case kLeakyRelu:
      return map([=](Vector v) HWY_ATTR {
        return hn::IfThenElse(hn::Lt(v, Splat(0)), hn::Mul(v, Splat(alpha)), v);
      });
    case kLog:
      return map([](Vector v) HWY_ATTR { return Log(v); });
    case kNeg:
      return map([](Vector v) HWY_ATTR { return hn::Neg(v); });
    case kReciprocal:
      return map([](Vector v) HWY_ATTR { return hn::Div(Splat(1), v); });
    case kSigmoid:
      return map([](Vector v) HWY_ATTR { return TimesSigmoid(Splat(1), v); });
    case kSilu:
      return map([](Vector v) HWY_ATTR { return TimesSigmoid(v, v); });
    case kSqrt:
      return map([](Vector v) HWY_ATTR { return hn::Sqrt(v); });
    case kTanh:
      return map([](Vector v) HWY_ATTR { return Tanh(v); });
  }
}

namespace {

ElementwiseFunctions ElementwiseTable() { return {Unary, Binary}; }

}  // namespace
}  // namespace tenon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::cpu {

HWY_EXPORT(ElementwiseTable);

ElementwiseFunctions ElementwiseFunctionsFor(size_t target) {
  return HWY_DISPATCH_TABLE(ElementwiseTable)[target]();
}

}  // namespace tenon::cpu
#endif
