// The planner's element-wise loops.

#include "tenon/sdk/planning/kernels/elementwise.h"

#include "plugins/cpu/planner.h"

namespace tenon::cpu {

Tensor Planner::Activate(const sdk::Activation& function, const Tensor& x) {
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
