// Float vectors and loops over them. Included once per instruction set.

#if defined(TENON_PLUGINS_CPU_SIMD_VECTOR_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TENON_PLUGINS_CPU_SIMD_VECTOR_INL_H_
#undef TENON_PLUGINS_CPU_SIMD_VECTOR_INL_H_
#else
#define TENON_PLUGINS_CPU_SIMD_VECTOR_INL_H_
#endif

#include <limits>
#include <numbers>

#include "hwy/highway.h"
#include "plugins/cpu/simd/simd.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kFloats;
using Vector = hn::Vec<hn::ScalableTag<float>>;
constexpr int64_t kLanes = hn::MaxLanes(kFloats);
constexpr float kInfinity = std::numeric_limits<float>::infinity();

HWY_INLINE Vector Splat(float value) { return hn::Set(kFloats, value); }

// Access to a whole vector.
struct Whole {
  static HWY_INLINE Vector Load(const float* data) { return hn::LoadU(kFloats, data); }
  static HWY_INLINE void Store(Vector values, float* data) { hn::StoreU(values, kFloats, data); }
  static HWY_INLINE Vector Fill(Vector values, float /*rest*/) { return values; }
};

// Access to the first lanes only, which touches no memory past them.
struct Part {
  HWY_INLINE Vector Load(const float* data) const { return hn::LoadN(kFloats, data, count); }
  HWY_INLINE void Store(Vector values, float* data) const {
    hn::StoreN(values, kFloats, data, count);
  }
  // Replaces the unused lanes.
  HWY_INLINE Vector Fill(Vector values, float rest) const {
    return hn::IfThenElse(hn::FirstN(kFloats, count), values, Splat(rest));
  }

  size_t count;
};

// Calls `body(index, access)` with Whole for each full vector of `count` elements, then with Part.
template <class Body>
HWY_INLINE void ForVectors(int64_t count, const Body& body) {
  int64_t index = 0;
  for (; index + kLanes <= count; index += kLanes) body(index, Whole{});
  if (index < count) body(index, Part{static_cast<size_t>(count - index)});
}

// Horner's rule, constant term first.
template <class... Rest>
HWY_INLINE Vector Polynomial(Vector x, float constant, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return Splat(constant);
  } else {
    return hn::MulAdd(Polynomial(x, rest...), x, Splat(constant));
  }
}

// e^x to two units in the last place, in half the steps of Highway's. It is 0 below -87.7, infinite
// above 88.4, and anything for NaN.
HWY_INLINE Vector QuickExp(Vector x) {
  const hn::RebindToSigned<decltype(kFloats)> integers;
  x = hn::Min(hn::Max(x, Splat(-88)), Splat(89));
  // Adding this rounds x / ln 2 to an integer n, and leaves n's biased exponent in the lowest bits.
  const Vector shifter = Splat(0x1.8p23F + 127);
  const Vector shifted = hn::MulAdd(x, Splat(std::numbers::log2e_v<float>), shifter);
  const Vector n = hn::Sub(shifted, shifter);
  // ln 2 comes in two parts, the first so short that its product with n is exact.
  const Vector rest =
      hn::NegMulAdd(n, Splat(1.42860682e-6F), hn::NegMulAdd(n, Splat(0.693145752F), x));
  const Vector power = hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::BitCast(integers, shifted)));
  return hn::Mul(power, Polynomial(rest, 1.0F, 0.999999707F, 0.499991492F, 0.166676366F,
                                   0.0418979759F, 0.00829030624F));
}

// Unlike the instructions of the same name, these pass NaN on, as ONNX wants.
HWY_INLINE Vector Larger(Vector a, Vector b) {
  return hn::IfThenElse(hn::Or(hn::Gt(a, b), hn::IsNaN(a)), a, b);
}

HWY_INLINE Vector Smaller(Vector a, Vector b) {
  return hn::IfThenElse(hn::Or(hn::Lt(a, b), hn::IsNaN(a)), a, b);
}

HWY_INLINE Vector Clamped(Vector x, Vector low, Vector high) {
#if HWY_ARCH_X86  // Its instructions give their second operand if either is NaN.
  return hn::Min(high, hn::Max(low, x));
#else
  return Smaller(Larger(x, low), high);
#endif
}

// Applies what of an epilogue is cheap enough to do in registers: all but an activation other than
// a clamp. `for_sums(body)` calls `body(sum, column, element, access)` for each vector of a tile.
template <class ForSums>
HWY_INLINE void FinishAll(const ForSums& for_sums, const Epilogue& epilogue) {
  if (const float* scale = epilogue.scale) {
    for_sums([&](Vector& sum, int64_t column, int64_t /*element*/, auto access) {
      sum = hn::Mul(sum, access.Load(scale + column));
    });
  }
  if (const float* bias = epilogue.bias) {
    for_sums([&](Vector& sum, int64_t column, int64_t /*element*/, auto access) {
      sum = hn::Add(sum, access.Load(bias + column));
    });
  }
  if (const float* residual = epilogue.residual) {
    for_sums([&](Vector& sum, int64_t /*column*/, int64_t element, auto access) {
      sum = hn::Add(sum, access.Load(residual + element));
    });
  }
  if (epilogue.activation.kind == sdk::Unary::kClamp) {
    const Vector low = Splat(epilogue.activation.alpha);
    const Vector high = Splat(epilogue.activation.beta);
    for_sums([&](Vector& sum, int64_t, int64_t, auto) { sum = Clamped(sum, low, high); });
  }
}

// Defined in elementwise.cc.
void Unary(const sdk::Activation& function, const float* x, float* y, int64_t count);

// Applies the activation that FinishAll leaves out.
HWY_INLINE void FinishActivation(const Epilogue& epilogue, float* result, int64_t count) {
  const sdk::Unary kind = epilogue.activation.kind;
  if (kind == sdk::Unary::kIdentity || kind == sdk::Unary::kClamp) return;
  Unary(epilogue.activation, result, result, count);
}

}  // namespace tenon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
