// Broadcasting operators on two numbers, and what each computes.

#ifndef TENON_SDK_OPS_BINARY_H_
#define TENON_SDK_OPS_BINARY_H_

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "tenon/sdk/operator.h"

namespace tenon::sdk {

enum class Binary : uint8_t {
  kAdd,
  kSub,
  kMul,
  kDiv,
  kPow,
  kMin,
  kMax,
  // From here on, the result is a bool.
  kEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kAnd,
  kOr,
  kXor,
};

constexpr bool IsPredicate(Binary op) { return op >= Binary::kEqual; }

// For a node with more than two inputs, the operator is applied from left to right.
Binary BinaryOf(const Node& node);

// Calls `visit` with `op` as a std::integral_constant, so that a loop can be compiled for it.
template <Binary kFirst = Binary::kAdd, class Visitor>
auto VisitBinary(Binary op, const Visitor& visit) {
  if constexpr (kFirst != Binary::kXor) {
    constexpr auto kNext = static_cast<Binary>(static_cast<int>(kFirst) + 1);
    if (op != kFirst) return VisitBinary<kNext>(op, visit);
  }
  return visit(std::integral_constant<Binary, kFirst>{});
}

// A conversion that is defined for every value: a float saturates, and NaN becomes 0.
template <class To, class From>
To Convert(From value) {
  if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
  }
  return static_cast<To>(value);
}

template <class T>
T IntegerPower(T base, T exponent) {
  if constexpr (std::is_signed_v<T>) {
    if (exponent < 0) return base == 1 || base == -1 ? (exponent % 2 == 0 ? 1 : base) : 0;
  }
  uint64_t result = 1;
  for (auto factor = static_cast<uint64_t>(+base); exponent != 0; exponent /= 2) {
    if (exponent % 2 != 0) result *= factor;
    factor *= factor;
  }
  return static_cast<T>(result);
}

// Integers wrap around, and their division truncates. Min and Max pass NaN on.
template <Binary kOp, class T>
std::conditional_t<IsPredicate(kOp), uint8_t, T> Apply(T a, T b) {
  using enum Binary;
  constexpr bool kIntegral = std::is_integral_v<T>;
  using Wide = std::conditional_t<kIntegral, uint64_t, T>;
  if constexpr (kOp == kAdd) return static_cast<T>(static_cast<Wide>(a) + static_cast<Wide>(b));
  if constexpr (kOp == kSub) return static_cast<T>(static_cast<Wide>(a) - static_cast<Wide>(b));
  if constexpr (kOp == kMul) return static_cast<T>(static_cast<Wide>(a) * static_cast<Wide>(b));
  if constexpr (kOp == kDiv) {
    if constexpr (kIntegral) {
      Require(b != 0, "integer division by zero");
      if (std::is_signed_v<T> && b == static_cast<T>(-1)) return Apply<kSub, T>(0, a);
    }
    return static_cast<T>(a / b);
  }
  if constexpr (kOp == kPow) {
    if constexpr (kIntegral) {
      return IntegerPower(a, b);
    } else {
      return std::pow(a, b);
    }
  }
  if constexpr (kOp == kMin) return a < b || (!kIntegral && std::isnan(a)) ? a : b;
  if constexpr (kOp == kMax) return a > b || (!kIntegral && std::isnan(a)) ? a : b;
  if constexpr (kOp == kEqual) return a == b;
  if constexpr (kOp == kLess) return a < b;
  if constexpr (kOp == kLessOrEqual) return a <= b;
  if constexpr (kOp == kGreater) return a > b;
  if constexpr (kOp == kGreaterOrEqual) return a >= b;
  if constexpr (kOp == kAnd) return (a != 0) & (b != 0);
  if constexpr (kOp == kOr) return (a != 0) | (b != 0);
  if constexpr (kOp == kXor) return (a != 0) != (b != 0);
}

}  // namespace tenon::sdk

#endif  // TENON_SDK_OPS_BINARY_H_
