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
constexpr int64_t kCacheLine = 64;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

HWY_INLINE Vector Splat(float value) { return hn::Set(kFloats, value); }

// Fixes a value's place in the order of instructions, and keeps it in a register. Left alone, GCC
// reorders unrolled steps, spills sums and merges loads, which costs up to a third of the speed.
HWY_INLINE void Pin([[maybe_unused]] auto& value) {
#if HWY_TARGET <= HWY_AVX2
  auto raw = value.raw;  // An array's element as the operand would tie the array to memory.
  asm volatile("" : "+v"(raw));
  value.raw = raw;
#endif
}

// Calls `body(i)` for each i below kCount. Unlike a loop, it is unrolled before the compiler
// decides which arrays can live in registers.
template <int kCount, class Body>
HWY_INLINE void Repeat(const Body& body) {
  if constexpr (kCount > 0) {
    Repeat<kCount - 1>(body);
    body(kCount - 1);
  }
}

// Fetches the weights that come next a little at a time, so that they never stall on memory. Two
// streams get more of its bandwidth than one.
struct Lookahead {
  Lookahead(const void* start, int64_t bytes, int64_t fetches)
      : next(static_cast<const char*>(start)),
        half(bytes / 2),
        step(sdk::DivideUp(half, std::max<int64_t>(fetches, 1))),
        hurries(step > kCacheLine) {
    if (hurries) step = std::min(sdk::DivideUp(step, 3), kCacheLine);
  }

  HWY_INLINE void Fetch() {
    FetchLines();
    if (hurries) [[unlikely]]
      Repeat<2>([&](int) { FetchLines(); });
  }

  HWY_INLINE void FetchLines() {
    __builtin_prefetch(next, 0, 2);
    __builtin_prefetch(next + half, 0, 2);
    next += step;
  }

  const char* next;
  int64_t half;
  int64_t step;
  bool hurries;  // There are few rows, and so few calls.
};

// Access to a whole vector.
struct Whole {
  static constexpr size_t count = kLanes;  // NOLINT(readability-identifier-naming)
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

constexpr hn::Rebind<uint8_t, decltype(kFloats)> kLaneBytes;

// Flipping the top bit turns an int8 into the uint8 that is larger by 128. Under the bits of 2^23,
// a byte is the float that is larger by that.
HWY_INLINE Vector LoadSteps(auto access, const uint8_t* data, const ByteCoding& coding) {
  const hn::RebindToSigned<decltype(kFloats)> integers;
  const int32_t flip = coding.is_signed ? 0x80 : 0;
  const auto bytes = std::is_same_v<decltype(access), Whole>
                         ? hn::LoadU(kLaneBytes, data)
                         : hn::LoadN(kLaneBytes, data, access.count);
  return hn::Sub(hn::BitCast(kFloats, hn::Xor(hn::PromoteTo(integers, bytes),
                                              hn::Set(integers, 0x4B000000 | flip))),
                 Splat(0x1p23F - coding.LeastStep()));
}

// Rounds steps that fit the bytes.
HWY_INLINE void StoreSteps(auto access, Vector steps, const ByteCoding& coding, uint8_t* data) {
  const hn::RebindToUnsigned<decltype(kFloats)> words;
  const auto rounded = hn::BitCast(words, hn::Add(steps, Splat(0x1.8p23F)));
  hn::StoreN(hn::TruncateTo(kLaneBytes, hn::Add(rounded, hn::Set(words, coding.zero_point))),
             kLaneBytes, data, access.count);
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

// e^x to two units in the last place, in half the steps of Highway's. It is 0 below -87.7, and
// infinite above 88.4.
HWY_INLINE Vector QuickExp(Vector x) {
  const hn::RebindToSigned<decltype(kFloats)> integers;
  x = Clamped(x, Splat(-88), Splat(89));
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

HWY_INLINE void FinishActivation(const Epilogue& epilogue, float* result, int64_t rows,
                                 int64_t columns, int64_t stride) {
  if (columns == stride) return FinishActivation(epilogue, result, rows * columns);
  for (int64_t row = 0; row < rows; ++row)
    FinishActivation(epilogue, result + row * stride, columns);
}

}  // namespace tenon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
