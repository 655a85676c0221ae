// Between floats and the bits of a float16 or bfloat16.
#ifndef TENON_SDK_HALF_H_
#define TENON_SDK_HALF_H_

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace tenon::sdk {

inline float FromHalf(uint16_t half) {
  const uint32_t magnitude = half & 0x7FFFU;
  const uint32_t sign = static_cast<uint32_t>(half ^ magnitude) << 16;
  // In a float's place, the bits are the value times 2^-112, unless they are subnormal.
  const float normal = std::bit_cast<float>((magnitude << 13) + (112U << 23));
  const float value = magnitude < 0x400 ? static_cast<float>(magnitude) * 0x1p-24F : normal;
  return std::bit_cast<float>(sign | std::bit_cast<uint32_t>(value) |
                              (magnitude >= 0x7C00 ? 0x7F800000U : 0));
}

inline float FromBfloat16(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

// Both round to nearest, ties to even.
inline uint16_t ToBfloat16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  return std::isnan(value) ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}
template <class Float>
uint16_t ToHalf(Float value) {
  using Bits = std::conditional_t<sizeof(Float) == 4, uint32_t, uint64_t>;
  constexpr int kFraction = std::numeric_limits<Float>::digits - 1;
  constexpr int kDropped = kFraction - 10;
  const Float magnitude = std::abs(value);
  // Adding this leaves a subnormal half's bits at the end of the sum's.
  constexpr Float kShifter = static_cast<Float>(Bits{1} << kFraction) * Float{0x1p-24};
  const Bits subnormal = std::bit_cast<Bits>(magnitude + kShifter) - std::bit_cast<Bits>(kShifter);
  const Bits bits = std::bit_cast<Bits>(magnitude) - std::bit_cast<Bits>(Float{0x1p-15});
  const Bits normal =
      (bits + (Bits{1} << (kDropped - 1)) - 1 + ((bits >> kDropped) & 1)) >> kDropped;
  const Bits result = magnitude < Float{0x1p-14} ? subnormal
                      : magnitude < 65520        ? normal
                      : std::isnan(value)        ? 0x7E00
                                                 : 0x7C00;
  return static_cast<uint16_t>(result | (std::signbit(value) ? 0x8000 : 0));
}

}  // namespace tenon::sdk

#endif  // TENON_SDK_HALF_H_
