// Float vectors and loops over them. Included once per instruction set.

#if defined(TENON_PLUGINS_CPU_SIMD_VECTOR_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TENON_PLUGINS_CPU_SIMD_VECTOR_INL_H_
#undef TENON_PLUGINS_CPU_SIMD_VECTOR_INL_H_
#else
#define TENON_PLUGINS_CPU_SIMD_VECTOR_INL_H_
#endif

#include <limits>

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

// Unlike the instructions of the same name, these pass NaN on, as ONNX wants.
HWY_INLINE Vector Larger(Vector a, Vector b) {
  return hn::IfThenElse(hn::Or(hn::Gt(a, b), hn::IsNaN(a)), a, b);
}

HWY_INLINE Vector Smaller(Vector a, Vector b) {
  return hn::IfThenElse(hn::Or(hn::Lt(a, b), hn::IsNaN(a)), a, b);
}

HWY_INLINE Vector Clamped(Vector x, Vector low, Vector high) {
  const Vector raised = hn::IfThenElse(hn::Lt(x, low), low, x);
  return hn::IfThenElse(hn::Gt(raised, high), high, raised);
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
