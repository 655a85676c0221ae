#ifndef TENON_PLUGINS_ONEDNN_OPS_ACTIVATION_H_
#define TENON_PLUGINS_ONEDNN_OPS_ACTIVATION_H_

#include <oneapi/dnnl/dnnl.hpp>
#include <optional>

#include "tenon/sdk/ops/unary.h"

namespace tenon::onednn {

struct Eltwise {
  dnnl::algorithm algorithm;
  float alpha = 0;
  float beta = 0;
};

// Nothing if oneDNN has no such function.
std::optional<Eltwise> EltwiseOf(const sdk::Activation& function);

}  // namespace tenon::onednn

#endif  // TENON_PLUGINS_ONEDNN_OPS_ACTIVATION_H_
