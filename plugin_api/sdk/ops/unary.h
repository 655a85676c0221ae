// Functions of one number, which providers run alone or after another operator.

#ifndef TENON_SDK_OPS_UNARY_H_
#define TENON_SDK_OPS_UNARY_H_

#include <cstdint>
#include <optional>

#include "tenon/sdk/operator.h"

namespace tenon::sdk {

enum class Unary : uint8_t {
  kIdentity,
  kAbs,
  kCeil,
  kClamp,  // min(max(x, alpha), beta): Relu and Clip.
  kErf,
  kExp,
  kFloor,
  kGelu,
  kGeluTanh,
  kHardSigmoid,  // clamp(alpha * x + beta, 0, 1)
  kHardSwish,
  kLeakyRelu,  // x < 0 ? alpha * x : x
  kLog,
  kNeg,
  kReciprocal,
  kSigmoid,
  kSilu,  // x * sigmoid(x)
  kSqrt,
  kTanh,
};

struct Activation {
  Unary kind = Unary::kIdentity;
  float alpha = 0;
  float beta = 0;
};

// Nothing if the node is no such function, or is a Clip whose bounds are not known before the run.
std::optional<Activation> ActivationOf(const Call& call);

}  // namespace tenon::sdk

#endif  // TENON_SDK_OPS_UNARY_H_
