#include <bit>
#include <cmath>
#include "tenon/sdk/planning/kernel.h"
#include "tenon/sdk/planning/kernels/elementwise.h"

namespace tenon::sdk {
namespace {

constexpr TypeSet kCastTypes = kNumbers | SetOf(TENON_BOOL, TENON_FLOAT16);

float FromHalf(uint16_t half) {
  const uint32_t magnitude = half & 0x7FFFU;
  const uint32_t sign = static_cast<uint32_t>(half ^ magnitude) << 16;
  // In a float's place, the bits are the value times 2^-112, unless they are subnormal.
  const float normal = std::bit_cast<float>((magnitude << 13) + (112U << 23));
  const float value = magnitude < 0x400 ? static_cast<float>(magnitude) * 0x1p-24F : normal;
  return std::bit_cast<float>(sign | std::bit_cast<uint32_t>(value) |
                              (magnitude >= 0x7C00 ? 0x7F800000U : 0));
}

// Rounds to nearest, ties to even.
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

MapLoop CastLoop(ElementType from, ElementType to) {
  if (from == TENON_FLOAT16) return EachElement<uint16_t>([](uint16_t x) { return FromHalf(x); });
  if (to == TENON_FLOAT16) {
    const auto narrow = [](auto x) { return ToHalf(x); };
    return from == TENON_FLOAT32 ? EachElement<float>(narrow) : EachElement<double>(narrow);
  }
  return VisitNumber(from, [&]<class From>(From) {
    if (to == TENON_BOOL) return EachElement<From>([](From x) -> uint8_t { return x != 0; });
    return VisitNumber(to, [&]<class To>(To) {
      if (from == TENON_BOOL) {
        return EachElement<uint8_t>([](uint8_t x) { return static_cast<To>(x != 0); });
      }
      return EachElement<From>([](From x) { return Convert<To>(x); });
    });
  });
}

void PlanCast(Planner& planner, const Node& node) {
  const ValueId output = node.outputs[0];
  planner.Set(output, planner.Cast(planner.Input(node, 0), planner.Info(output).type));
}

std::string CastObjection(const Node& node) {
  const auto to = static_cast<ElementType>(node.Int("to", TENON_UNDEFINED));
  return Contains(kCastTypes, to) ? "" : StrCat("no cast to ", TypeName(to));
}

const PortableKernels kCastKernels{{"Cast", kCastTypes, PlanCast, 1, CastObjection}};

}  // namespace

Tensor Planner::Cast(const Tensor& x, ElementType type) {
  if (x.type == type) return x;
  // Halves meet the other types by way of a wider float, which loses nothing.
  if (x.type == TENON_FLOAT16 && type != TENON_FLOAT32) {
    return Cast(Cast(x, TENON_FLOAT32), type);
  }
  if (type == TENON_FLOAT16 && x.type != TENON_FLOAT32 && x.type != TENON_FLOAT64) {
    return Cast(Cast(x, TENON_FLOAT64), type);
  }
  return Map(*this, x, type, CastLoop(x.type, type));
}

}  // namespace tenon::sdk
