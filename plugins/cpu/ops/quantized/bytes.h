// Between floats and 8-bit integers with one scale.

#ifndef TENON_PLUGINS_CPU_OPS_QUANTIZED_BYTES_H_
#define TENON_PLUGINS_CPU_OPS_QUANTIZED_BYTES_H_

#include "plugins/cpu/kernel.h"

namespace tenon::cpu {

inline constexpr sdk::TypeSet kBytes = sdk::SetOf(TENON_INT8, TENON_UINT8);

struct Quantized {
  Tensor bytes;
  Tensor scale;
  Tensor zero_point;
};

// To uint8, over the range of the elements and zero.
Quantized QuantizeDynamically(Planner& planner, const Tensor& x);

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_OPS_QUANTIZED_BYTES_H_
