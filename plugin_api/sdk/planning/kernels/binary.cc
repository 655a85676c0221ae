#include <algorithm>

#include "tenon/sdk/planning/kernel.h"
#include "tenon/sdk/planning/kernels/elementwise.h"

namespace tenon::sdk {
namespace {

PairLoop PairLoopFor(Binary op, ElementType type) {
  return VisitBinary(op, [&](auto constant) -> PairLoop {
    constexpr Binary kOp = constant();
    if constexpr (kOp >= Binary::kAnd) {
      return EachPair<uint8_t, Apply<kOp, uint8_t>>;
    } else {
      return VisitNumber(type, []<class T>(T) -> PairLoop { return EachPair<T, Apply<kOp, T>>; });
    }
  });
}

void PlanBinary(Planner& planner, const Node& node) {
  Tensor result = planner.Stored(node.inputs[0]);
  for (size_t i = 1; i < node.inputs.size(); ++i) {
    result = planner.Combine(BinaryOf(node), result, planner.Stored(node.inputs[i]));
  }
  planner.Set(node.outputs[0], result);
}

void PlanPow(Planner& planner, const Node& node) {
  const Tensor base = planner.Input(node, 0);
  const TensorInfo& exponent = planner.Info(node.inputs[1]);
  const bool is_scalar = exponent.contents && exponent.count() == 1;
  const double known = is_scalar ? exponent.Doubles()[0] : 0;
  Tensor result;
  if (known == 2 || known == 3) {
    result = planner.Combine(Binary::kMul, base, base);
    if (known == 3) result = planner.Combine(Binary::kMul, result, base);
    result = result.BroadcastTo(planner.Info(node.outputs[0]).shape);
  } else {
    const bool both_integers = Contains(kIntegers, base.type) && Contains(kIntegers, exponent.type);
    const ElementType common = base.type == exponent.type ? base.type
                               : both_integers            ? TENON_INT64
                                                          : TENON_FLOAT64;
    result = planner.Cast(planner.Combine(Binary::kPow, planner.Cast(base, common),
                                          planner.Cast(planner.Input(node, 1), common)),
                          base.type);
  }
  planner.Set(node.outputs[0], result);
}

void PlanWhere(Planner& planner, const Node& node) {
  std::array operands{planner.Input(node, 0), planner.Input(node, 1), planner.Input(node, 2)};
  const Tensor result = NewResult(planner, operands[1].type, operands);
  const TileWalk<4> walk = Align(planner, result, operands);
  VisitSize(ElementSize(result.type), [&]<class T>(T) {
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

const PortableKernels kBinaryKernels{
    {"Add", kNumbers, PlanBinary},     {"And", kBool, PlanBinary},
    {"Div", kNumbers, PlanBinary},     {"Equal", kNumbers | kBool, PlanBinary},
    {"Greater", kNumbers, PlanBinary}, {"GreaterOrEqual", kNumbers, PlanBinary},
    {"Less", kNumbers, PlanBinary},    {"LessOrEqual", kNumbers, PlanBinary},
    {"Max", kNumbers, PlanBinary},     {"Min", kNumbers, PlanBinary},
    {"Mul", kNumbers, PlanBinary},     {"Or", kBool, PlanBinary},
    {"Pow", kNumbers, PlanPow, 0b11},  {"Sub", kNumbers, PlanBinary},
    {"Sum", kNumbers, PlanBinary},     {"Where", kWholeByteTypes, PlanWhere, 0b10},
    {"Xor", kBool, PlanBinary},
};

}  // namespace

Tensor Planner::Combine(Binary op, const Tensor& a, const Tensor& b) {
  return Zip(*this, a, b, IsPredicate(op) ? TENON_BOOL : a.type, PairLoopFor(op, a.type));
}

Tensor Zip(Planner& planner, const Tensor& a, const Tensor& b, ElementType result_type,
           PairLoop loop) {
  std::array operands{a, b};
  Tensor result = NewResult(planner, result_type, operands);
  const TileWalk<3> walk = Align(planner, result, operands);
  const bool repeat_a = walk.column_strides()[1] == 0;
  const bool repeat_b = walk.column_strides()[2] == 0;
  planner.AddStep([=, y = planner.Use<std::byte>(result),
                   y_size = static_cast<int64_t>(ElementSize(result.type)),
                   size = static_cast<int64_t>(ElementSize(a.type)),
                   left = planner.Use<const std::byte>(operands[0]),
                   right = planner.Use<const std::byte>(operands[1])](const Frame& frame) {
    walk.ForRows(frame.pool, [&](const auto& at, int64_t count) {
      loop(frame[left] + at[1] * size, repeat_a, frame[right] + at[2] * size, repeat_b,
           frame[y] + at[0] * y_size, count);
    });
  });
  return result;
}

}  // namespace tenon::sdk
