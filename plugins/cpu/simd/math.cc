#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/cpu/simd/math.cc"
#include "hwy/foreach_target.h"

#include "hwy/contrib/math/math-inl.h"
#include "plugins/cpu/simd/vector-inl.h"
#include "tenon/sdk/half.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::cpu::HWY_NAMESPACE {
namespace {

constexpr hn::Rebind<uint16_t, decltype(kFloats)> kHalfBits;
constexpr hn::Rebind<hwy::float16_t, decltype(kFloats)> kHalves;

// Highway's are exact only near zero, so a vector that reaches further goes to the C library.
template <bool kIsSine>
HWY_INLINE Vector Wave(Vector x) {
  if (hn::AllTrue(kFloats, hn::Lt(hn::Abs(x), Splat(39000))))
    return kIsSine ? hn::Sin(kFloats, x) : hn::Cos(kFloats, x);
  float lanes[kLanes];
  hn::StoreU(x, kFloats, lanes);
  for (float& lane : lanes) lane = kIsSine ? std::sin(lane) : std::cos(lane);
  return hn::LoadU(kFloats, lanes);
}

HWY_INLINE Vector Softplus(Vector x) {
  return hn::Add(Larger(x, Splat(0)), hn::Log1p(kFloats, QuickExp(hn::Neg(hn::Abs(x)))));
}

void Apply(const MathCall& call, const float* x, float* y, int64_t count) {
  const auto map = [=](auto function) HWY_ATTR {
    ForVectors(count, [=](int64_t i, auto access)
                          HWY_ATTR { access.Store(function(access.Load(x + i)), y + i); });
  };
  switch (call.function) {
    case Function::kAcos:
      return map([](Vector v) HWY_ATTR { return hn::Acos(kFloats, v); });
    case Function::kAsin:
      return map([](Vector v) HWY_ATTR { return hn::Asin(kFloats, v); });
    case Function::kAtan:
      return map([](Vector v) HWY_ATTR { return hn::Atan(kFloats, v); });
    case Function::kCos:
      return map([](Vector v) HWY_ATTR { return Wave<false>(v); });
    case Function::kElu:
      return map([call](Vector v) HWY_ATTR {
        const Vector below =
            hn::Expm1(kFloats, Clamped(hn::Div(v, Splat(call.gamma)), Splat(-80), Splat(88)));
        return hn::Mul(Splat(call.beta),
                       hn::IfThenElse(hn::Lt(v, Splat(0)), hn::Mul(Splat(call.alpha), below), v));
      });
    case Function::kMish:
      return map([](Vector v) HWY_ATTR { return hn::Mul(v, hn::Tanh(kFloats, Softplus(v))); });
    case Function::kRound:
      return map([](Vector v) HWY_ATTR { return hn::Round(v); });
    case Function::kSin:
      return map([](Vector v) HWY_ATTR { return Wave<true>(v); });
    case Function::kSoftplus:
      return map([](Vector v) HWY_ATTR { return Softplus(v); });
    case Function::kSoftsign:
      return map([](Vector v) HWY_ATTR { return hn::Div(v, hn::Add(Splat(1), hn::Abs(v))); });
  }
}

// Without the instructions, Highway's conversions lose infinity and round differently.
void FromHalves(const uint16_t* x, float* y, int64_t count) {
  int64_t i = 0;
  for (; HWY_TARGET <= HWY_AVX2 && i + kLanes <= count; i += kLanes) {
    hn::StoreU(hn::PromoteTo(kFloats, hn::BitCast(kHalves, hn::LoadU(kHalfBits, x + i))), kFloats,
               y + i);
  }
  for (; i < count; ++i) y[i] = sdk::FromHalf(x[i]);
}

void ToHalves(const float* x, uint16_t* y, int64_t count) {
  int64_t i = 0;
  for (; HWY_TARGET <= HWY_AVX2 && i + kLanes <= count; i += kLanes) {
    hn::StoreU(hn::BitCast(kHalfBits, hn::DemoteTo(kHalves, hn::LoadU(kFloats, x + i))), kHalfBits,
               y + i);
  }
  for (; i < count; ++i) y[i] = sdk::ToHalf(x[i]);
}

void ToInt64(const float* x, int64_t* y, int64_t count) {
  constexpr hn::ScalableTag<int64_t> kWide;
  constexpr hn::Rebind<float, decltype(kWide)> kFewer;
  constexpr int64_t kStep = hn::MaxLanes(kWide);
  int64_t i = 0;
  for (; i + kStep <= count; i += kStep) {
    const auto values = hn::LoadU(kFewer, x + i);
    hn::StoreU(hn::PromoteTo(kWide, hn::IfThenZeroElse(hn::IsNaN(values), values)), kWide, y + i);
  }
  for (; i < count; ++i) y[i] = sdk::Convert<int64_t>(x[i]);
}

MathFunctions MathTable() { return {Apply, FromHalves, ToHalves, ToInt64}; }

}  // namespace
}  // namespace tenon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::cpu {

HWY_EXPORT(MathTable);
MathFunctions MathFunctionsFor(size_t target) { return HWY_DISPATCH_TABLE(MathTable)[target](); }

}  // namespace tenon::cpu
#endif
