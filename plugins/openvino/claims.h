#ifndef TENON_PLUGINS_OPENVINO_CLAIMS_H_
#define TENON_PLUGINS_OPENVINO_CLAIMS_H_

#include "tenon/sdk/provider.h"

namespace tenon::openvino {

// One verdict per node. OpenVINO's C API cannot be asked, so these are the cases that it is known
// to get right.
std::vector<sdk::Verdict> JudgeNodes(const sdk::Context& context, const sdk::Graph& graph);

}  // namespace tenon::openvino

#endif  // TENON_PLUGINS_OPENVINO_CLAIMS_H_
