// QuantizeLinear and DequantizeLinear: real = (integer - zero_point) * scale.
#ifndef TENON_SDK_OPS_QUANTIZE_H_
#define TENON_SDK_OPS_QUANTIZE_H_

#include "tenon/sdk/operator.h"

namespace tenon::sdk {

// The shape in which the scale and the zero point broadcast to the first input, or with a
// block_size, to its blocks.
Shape QuantizationShape(const Call& call);

}  // namespace tenon::sdk

#endif  // TENON_SDK_OPS_QUANTIZE_H_
