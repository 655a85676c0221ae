// The activations of the recurrent operators.

#ifndef TENON_PLUGINS_CPU_OPS_GATES_H_
#define TENON_PLUGINS_CPU_OPS_GATES_H_

#include <functional>

#include "plugins/cpu/simd/simd.h"
#include "tenon/sdk/ops/recurrent.h"

namespace tenon::cpu {

// One function, applied in place.
struct Gate {
  void operator()(double* values, int64_t count) const {
    std::transform(values, values + count, values, std::cref(scalar));
  }
  void operator()(float* values, int64_t count) const {
    if (vector) return vector(values, count);
    std::transform(values, values + count, values, std::cref(scalar));
  }

  std::function<double(double)> scalar;
  std::function<void(float* values, int64_t count)> vector;
};

// Each direction's functions, in turn.
std::vector<Gate> GatesOf(const Simd& simd, const sdk::Node& node, const sdk::Recurrence& size);

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_OPS_GATES_H_
