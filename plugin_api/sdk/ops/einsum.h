#ifndef TENON_PLUGIN_API_SDK_OPS_EINSUM_H_
#define TENON_PLUGIN_API_SDK_OPS_EINSUM_H_

#include <map>

#include "tenon/sdk/operator.h"

namespace tenon::sdk {

// An Einsum's equation, with a label for each axis. Those of an ellipsis are negative.
struct Equation {
  std::vector<Axes> inputs;
  Axes output;
  std::map<int64_t, int64_t> sizes;  // By label. An axis of size 1 broadcasts.
};

Equation EquationOf(const Call& call);

}  // namespace tenon::sdk

#endif  // TENON_PLUGIN_API_SDK_OPS_EINSUM_H_
