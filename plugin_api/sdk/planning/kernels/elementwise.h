// Element-wise steps, for kernels to build on. A result takes the layout of its input.
#ifndef TENON_SDK_PLANNING_KERNELS_ELEMENTWISE_H_
#define TENON_SDK_PLANNING_KERNELS_ELEMENTWISE_H_

#include <algorithm>
#include <array>

#include "tenon/sdk/planning/planner.h"
#include "tenon/sdk/planning/tile_walk.h"

namespace tenon::sdk {

// Converts `count` consecutive elements.
using MapLoop = std::function<void(const void* x, void* y, int64_t count)>;
Tensor Map(Planner& planner, const Tensor& x, ElementType result_type, MapLoop loop);

// A MapLoop that applies `function` to each element.
template <class From, class Function>
MapLoop EachElement(Function function) {
  return [function = std::move(function)](const void* x, void* y, int64_t count) {
    using To = decltype(function(From{}));
    const From* __restrict from = static_cast<const From*>(x);
    To* __restrict to = static_cast<To*>(y);
    for (int64_t i = 0; i < count; ++i) to[i] = function(from[i]);
  };
}

// Combines `count` pairs. An operand that repeats has only one element.
using PairLoop = void (*)(const void* a, bool repeat_a, const void* b, bool repeat_b, void* y,
                          int64_t count);

// The operands broadcast, and have one type.
Tensor Zip(Planner& planner, const Tensor& a, const Tensor& b, ElementType result_type,
           PairLoop loop);

template <class T, auto kFunction>
void EachPair(const void* a, bool repeat_a, const void* b, bool repeat_b, void* y, int64_t count) {
  const T* __restrict left = static_cast<const T*>(a);
  const T* __restrict right = static_cast<const T*>(b);
  auto* __restrict result = static_cast<decltype(kFunction(*left, *right))*>(y);
  // Separate loops, so that the compiler vectorises each.
  if (repeat_a && repeat_b) {
    std::fill_n(result, count, kFunction(*left, *right));
  } else if (repeat_a) {
    for (int64_t i = 0; i < count; ++i) result[i] = kFunction(*left, right[i]);
  } else if (repeat_b) {
    for (int64_t i = 0; i < count; ++i) result[i] = kFunction(left[i], *right);
  } else {
    for (int64_t i = 0; i < count; ++i) result[i] = kFunction(left[i], right[i]);
  }
}

// The result follows the layout of the largest operand.
template <size_t N>
Tensor NewResult(Planner& planner, ElementType type, const std::array<Tensor, N>& operands) {
  Shape shape;
  const Tensor* largest = operands.data();
  for (const Tensor& operand : operands) {
    shape = Broadcast(shape, operand.shape());
    if (operand.count() > largest->count()) largest = &operand;
  }
  if (largest->shape() != shape) return planner.New(type, shape);
  const Shape& strides = largest->layout.strides;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (strides[axis] == 0 && shape[axis] != 1) return planner.New(type, shape);
  }
  return planner.New(type, shape, largest->layout.Order());
}

// Broadcasts the operands to the result, such that along its innermost axis each one either repeats
// an element or steps by one.
template <size_t N>
TileWalk<N + 1> Align(Planner& planner, const Tensor& result, std::array<Tensor, N>& operands) {
  const Axes order = result.layout.Order();
  const auto inner = std::find_if(order.rbegin(), order.rend(),
                                  [&](int64_t axis) { return result.shape()[axis] != 1; });
  std::array<Layout, N + 1> layouts{result.layout};
  for (size_t i = 0; i < N; ++i) {
    Tensor& operand = operands[i];
    Shape shape = operand.shape();
    shape.insert(shape.begin(), result.rank() - shape.size(), 1);
    operand = operand.BroadcastTo(shape);
    const int64_t step = inner == order.rend() ? 0 : operand.layout.strides[*inner];
    if (step != 0 && step != 1) operand = planner.Dense(operand, order);
    layouts[i + 1] = operand.layout.BroadcastTo(result.shape());
  }
  return TileWalk<N + 1>(std::move(layouts));
}

}  // namespace tenon::sdk

#endif  // TENON_SDK_PLANNING_KERNELS_ELEMENTWISE_H_
