#include <algorithm>

#include "plugins/cpu/kernel.h"
#include "plugins/cpu/ops/elementwise.h"

namespace tenon::cpu {
namespace {

// The result follows the layout of the largest operand.
template <size_t N>
Tensor NewResult(Planner& planner, sdk::ElementType type, const std::array<Tensor, N>& operands) {
  sdk::Shape shape;
  const Tensor* largest = operands.data();
  for (const Tensor& operand : operands) {
    shape = sdk::Broadcast(shape, operand.shape());
    if (operand.count() > largest->count()) largest = &operand;
  }
  if (largest->shape() != shape) return planner.New(type, shape);
  const sdk::Shape& strides = largest->layout.strides;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (strides[axis] == 0 && shape[axis] != 1) return planner.New(type, shape);
  }
  return planner.New(type, shape, largest->layout.Order());
}

// Broadcasts the operands to the result, such that along its innermost axis each one either repeats
// an element or steps by one.
template <size_t N>
TileWalk<N + 1> Align(Planner& planner, const Tensor& result, std::array<Tensor, N>& operands) {
  const sdk::Axes order = result.layout.Order();
  const auto inner = std::find_if(order.rbegin(), order.rend(),
                                  [&](int64_t axis) { return result.shape()[axis] != 1; });
  std::array<sdk::Layout, N + 1> layouts{result.layout};
  for (size_t i = 0; i < N; ++i) {
    Tensor& operand = operands[i];
    sdk::Shape shape = operand.shape();
    shape.insert(shape.begin(), result.rank() - shape.size(), 1);
    operand = operand.BroadcastTo(shape);
    const int64_t step = inner == order.rend() ? 0 : operand.layout.strides[*inner];
    if (step != 0 && step != 1) operand = planner.Dense(operand, order);
    layouts[i + 1] = operand.layout.BroadcastTo(result.shape());
  }
  return TileWalk<N + 1>(std::move(layouts));
}

using RowLoop = void (*)(const void* a, bool repeat_a, const void* b, bool repeat_b, void* y,
                         int64_t count);

template <sdk::Binary kOp, class T>
void CombineRow(const void* a, bool repeat_a, const void* b, bool repeat_b, void* y,
                int64_t count) {
  const T* __restrict left = static_cast<const T*>(a);
  const T* __restrict right = static_cast<const T*>(b);
  auto* __restrict result = static_cast<decltype(sdk::Apply<kOp, T>({}, {}))*>(y);
  // Separate loops, so that the compiler vectorises each.
  if (repeat_a && repeat_b) {
    std::fill_n(result, count, sdk::Apply<kOp>(*left, *right));
  } else if (repeat_a) {
    for (int64_t i = 0; i < count; ++i) result[i] = sdk::Apply<kOp>(*left, right[i]);
  } else if (repeat_b) {
    for (int64_t i = 0; i < count; ++i) result[i] = sdk::Apply<kOp>(left[i], *right);
  } else {
    for (int64_t i = 0; i < count; ++i) result[i] = sdk::Apply<kOp>(left[i], right[i]);
  }
}

RowLoop RowLoopFor(sdk::Binary op, sdk::ElementType type) {
  return sdk::VisitBinary(op, [&](auto constant) -> RowLoop {
    constexpr sdk::Binary kOp = constant();
    if constexpr (kOp >= sdk::Binary::kAnd) {
      return CombineRow<kOp, uint8_t>;
    } else {
      return sdk::VisitNumber(type, []<class T>(T) -> RowLoop { return CombineRow<kOp, T>; });
    }
  });
}

void PlanBinary(Planner& planner, const sdk::Node& node) {
  Tensor result = planner.Input(node, 0);
  for (size_t i = 1; i < node.inputs.size(); ++i) {
    result = Combine(planner, sdk::BinaryOf(node), result, planner.Input(node, i));
  }
  planner.Set(node.outputs[0], result);
}

void PlanPow(Planner& planner, const sdk::Node& node) {
  const Tensor base = planner.Input(node, 0);
  const sdk::TensorInfo& exponent = planner.Info(node.inputs[1]);
  const bool is_scalar = exponent.contents && exponent.count() == 1;
  const double known = is_scalar ? exponent.Doubles()[0] : 0;
  Tensor result;
  if (known == 2 || known == 3) {
    result = Combine(planner, sdk::Binary::kMul, base, base);
    if (known == 3) result = Combine(planner, sdk::Binary::kMul, result, base);
    result = result.BroadcastTo(planner.Info(node.outputs[0]).shape);
  } else {
    const bool both_integers =
        sdk::Contains(sdk::kIntegers, base.type) && sdk::Contains(sdk::kIntegers, exponent.type);
    const sdk::ElementType common = base.type == exponent.type ? base.type
                                    : both_integers            ? TENON_INT64
                                                               : TENON_FLOAT64;
    result = Cast(planner,
                  Combine(planner, sdk::Binary::kPow, Cast(planner, base, common),
                          Cast(planner, planner.Input(node, 1), common)),
                  base.type);
  }
  planner.Set(node.outputs[0], result);
}

void PlanWhere(Planner& planner, const sdk::Node& node) {
  std::array operands{planner.Input(node, 0), planner.Input(node, 1), planner.Input(node, 2)};
  const Tensor result = NewResult(planner, operands[1].type, operands);
  const TileWalk<4> walk = Align(planner, result, operands);
  VisitSize(sdk::ElementSize(result.type), [&]<class T>(T) {
    planner.AddStep([walk, y = planner.Use<T>(result),
                     condition = planner.Use<const uint8_t>(operands[0]),
                     chosen = planner.Use<const T>(operands[1]),
                     otherwise = planner.Use<const T>(operands[2])](const Frame& frame) {
      walk.ForRows(frame.pool, [&](const auto& at, int64_t count) {
        const auto steps = walk.column_strides();
        T* __restrict to = frame[y] + at[0];
        const uint8_t* flags = frame[condition] + at[1];
        const T* if_true = frame[chosen] + at[2];
        const T* if_false = frame[otherwise] + at[3];
        for (int64_t i = 0; i < count; ++i) {
          const std::array<T, 2> choices{if_false[i * steps[3]], if_true[i * steps[2]]};
          to[i] = choices[flags[i * steps[1]] != 0];
        }
      });
    });
  });
  planner.Set(node.outputs[0], result);
}

const KernelFamily kFamily{
    {"Add", sdk::kNumbers, PlanBinary},
    {"And", kBool, PlanBinary},
    {"Div", sdk::kNumbers, PlanBinary},
    {"Equal", sdk::kNumbers | kBool, PlanBinary},
    {"Greater", sdk::kNumbers, PlanBinary},
    {"GreaterOrEqual", sdk::kNumbers, PlanBinary},
    {"Less", sdk::kNumbers, PlanBinary},
    {"LessOrEqual", sdk::kNumbers, PlanBinary},
    {"Max", sdk::kNumbers, PlanBinary},
    {"Min", sdk::kNumbers, PlanBinary},
    {"Mul", sdk::kNumbers, PlanBinary},
    {"Or", kBool, PlanBinary},
    {"Pow", sdk::kNumbers, PlanPow, 0b11},
    {"Sub", sdk::kNumbers, PlanBinary},
    {"Sum", sdk::kNumbers, PlanBinary},
    {"Where", sdk::kWholeByteTypes, PlanWhere, 0b10},
    {"Xor", kBool, PlanBinary},
};

}  // namespace

Tensor Combine(Planner& planner, sdk::Binary op, const Tensor& a, const Tensor& b) {
  std::array operands{a, b};
  Tensor result = NewResult(planner, sdk::IsPredicate(op) ? TENON_BOOL : a.type, operands);
  const TileWalk<3> walk = Align(planner, result, operands);
  const bool repeat_a = walk.column_strides()[1] == 0;
  const bool repeat_b = walk.column_strides()[2] == 0;

  if (result.type == TENON_FLOAT32 && op != sdk::Binary::kPow) {
    planner.AddStep([=, y = planner.Use<float>(result),
                     left = planner.Use<const float>(operands[0]),
                     right = planner.Use<const float>(operands[1])](const Frame& frame) {
      walk.ForTiles(frame.pool, [&](const auto& at, int64_t rows, int64_t columns) {
        const auto& strides = walk.row_strides();
        frame.simd.elementwise.binary(op, {frame[left] + at[1], strides[1], repeat_a},
                                      {frame[right] + at[2], strides[2], repeat_b},
                                      frame[y] + at[0], strides[0], rows, columns);
      });
    });
    return result;
  }

  planner.AddStep([=, loop = RowLoopFor(op, a.type), y = planner.Use<std::byte>(result),
                   y_size = static_cast<int64_t>(sdk::ElementSize(result.type)),
                   size = static_cast<int64_t>(sdk::ElementSize(a.type)),
                   left = planner.Use<const std::byte>(operands[0]),
                   right = planner.Use<const std::byte>(operands[1])](const Frame& frame) {
    walk.ForRows(frame.pool, [&](const auto& at, int64_t count) {
      loop(frame[left] + at[1] * size, repeat_a, frame[right] + at[2] * size, repeat_b,
           frame[y] + at[0] * y_size, count);
    });
  });
  return result;
}

}  // namespace tenon::cpu
