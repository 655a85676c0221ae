// Element-wise steps, for kernels to build on. A result takes the layout of its input.

#ifndef TENON_PLUGINS_CPU_OPS_ELEMENTWISE_H_
#define TENON_PLUGINS_CPU_OPS_ELEMENTWISE_H_

#include "plugins/cpu/planner.h"

namespace tenon::cpu {

// Both operands have one type, and they broadcast.
Tensor Combine(Planner& planner, sdk::Binary op, const Tensor& a, const Tensor& b);

Tensor Cast(Planner& planner, const Tensor& x, sdk::ElementType type);

// Converts `count` consecutive elements.
using MapLoop = std::function<void(const Simd& simd, const void* x, void* y, int64_t count)>;

Tensor Map(Planner& planner, const Tensor& x, sdk::ElementType result_type, MapLoop loop);

// A MapLoop that applies `function` to each element.
template <class From, class Function>
MapLoop EachElement(Function function) {
  return [function](const Simd& /*simd*/, const void* x, void* y, int64_t count) {
    using To = decltype(function(From{}));
    const From* __restrict from = static_cast<const From*>(x);
    To* __restrict to = static_cast<To*>(y);
    for (int64_t i = 0; i < count; ++i) to[i] = function(from[i]);
  };
}

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_OPS_ELEMENTWISE_H_
