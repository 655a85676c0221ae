// Between floats and 8-bit integers with one scale.

#ifndef TENON_PLUGINS_CPU_OPS_QUANTIZED_BYTES_H_
#define TENON_PLUGINS_CPU_OPS_QUANTIZED_BYTES_H_

#include "plugins/cpu/kernel.h"

namespace tenon::cpu {

inline constexpr sdk::TypeSet kBytes = sdk::SetOf(TENON_INT8, TENON_UINT8);

// A ByteCoding as a step holds it. The zero point has the type of the bytes.
struct CodingRefs {
  CodingRefs() = default;
  CodingRefs(Planner& planner, const std::optional<Tensor>& step, const Tensor& zero)
      : scale(planner.Use<const float>(step)),
        zero_point(planner.Use<const uint8_t>(zero)),
        is_signed(zero.type == TENON_INT8) {}

  ByteCoding In(const Frame& frame) const {
    const uint8_t zero = *frame[zero_point];
    return {frame[scale] != nullptr ? *frame[scale] : 1,
            is_signed ? static_cast<int8_t>(zero) : zero, is_signed};
  }

  Ref<const float> scale;
  Ref<const uint8_t> zero_point;
  bool is_signed = false;
};

struct Quantized {
  Tensor bytes;
  Tensor scale;
  Tensor zero_point;
};

// To uint8, over the range of the elements and zero.
Quantized QuantizeDynamically(Planner& planner, const Tensor& x);

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_OPS_QUANTIZED_BYTES_H_
