// The planner's element-wise loops.

#include "tenon/sdk/planning/kernels/elementwise.h"

#include <numbers>

#include "plugins/cpu/planner.h"

namespace tenon::cpu {
double Evaluate(const sdk::Activation& function, double x) {
  const auto clamp = [x](double scale, double shift) {
    return std::clamp(x * scale + shift, 0.0, 1.0);
  };
  using enum sdk::Unary;
  switch (function.kind) {
    case kIdentity:
      return x;
    case kAbs:
      return std::abs(x);
    case kCeil:
      return std::ceil(x);
    case kClamp:
      return std::min<double>(std::max<double>(x, function.alpha), function.beta);
    case kErf:
      return std::erf(x);
    case kExp:
      return std::exp(x);
    case kFloor:
      return std::floor(x);
    case kGelu:
      return x * std::erfc(-x / std::numbers::sqrt2) / 2;
    case kGeluTanh:
      return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
    case kHardSigmoid:
      return clamp(function.alpha, function.beta);
    case kHardSwish:
      return x * clamp(1.0 / 6, 0.5);
    case kLeakyRelu:
      return x < 0 ? function.alpha * x : x;
    case kLog:
      return std::log(x);
    case kNeg:
      return -x;
    case kReciprocal:
      return 1 / x;
    case kSigmoid:
      return 1 / (1 + std::exp(-x));
    case kSilu:
      return x / (1 + std::exp(-x));
    case kSqrt:
      return std::sqrt(x);
    case kTanh:
      return std::tanh(x);
  }
  return x;
}

Tensor Planner::Activate(const sdk::Activation& function, const Tensor& x) {
  if (x.type != TENON_FLOAT32) {
    const auto evaluate = [function](double value) { return Evaluate(function, value); };
    return Cast(
        sdk::Map(*this, Cast(x, TENON_FLOAT64), TENON_FLOAT64, sdk::EachElement<double>(evaluate)),
        x.type);
  }
  return sdk::Map(
      *this, x, TENON_FLOAT32,
      [function, unary = simd().elementwise.unary](const void* from, void* to, int64_t count) {
        unary(function, static_cast<const float*>(from), static_cast<float*>(to), count);
      });
}

Tensor Planner::Combine(sdk::Binary op, const Tensor& a, const Tensor& b) {
  if (a.type != TENON_FLOAT32 || sdk::IsPredicate(op) || op == sdk::Binary::kPow)
    return sdk::Planner::Combine(op, a, b);
  Tensor result = sdk::NewResult(*this, TENON_FLOAT32, std::array{a, b});
  CombineInto(op, a, b, result);
  return result;
}

void Planner::CombineInto(sdk::Binary op, const Tensor& a, const Tensor& b, const Tensor& result) {
  if (result.type != TENON_FLOAT32) return Copy(Combine(op, a, b), result);
  std::array operands{a, b};
  const sdk::TileWalk<3> walk = sdk::Align(*this, result, operands);
  AddStep([op, walk, y = Use<float>(result), left = Use<const float>(operands[0]),
           right = Use<const float>(operands[1])](const Frame& frame) {
    walk.ForTiles(frame.pool, [&](const auto& at, int64_t rows, int64_t columns) {
      const auto operand = [&](Ref<const float> first, size_t i) {
        return BinaryOperand{frame[first] + at[i], walk.row_strides()[i],
                             walk.column_strides()[i] == 0};
      };
      frame.simd.elementwise.binary(op, operand(left, 1), operand(right, 2), frame[y] + at[0],
                                    walk.row_strides()[0], rows, columns);
    });
  });
}

}  // namespace tenon::cpu
