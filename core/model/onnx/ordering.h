#ifndef TENON_CORE_MODEL_ONNX_ORDERING_H_
#define TENON_CORE_MODEL_ONNX_ORDERING_H_

#include <string>

#include "onnx/onnx_pb.h"

namespace tenon::core {

// Sorts nodes so that each comes after its inputs, which tools that edit models often neglect. It
// throws unless every value is defined exactly once and the graph is flat and has no cycle.
void SortNodes(onnx::GraphProto& graph);

// A node's own name, or else that of its first output.
std::string NodeName(const onnx::NodeProto& node);

// Such as "node 'conv1' (Conv)".
std::string NodeText(const onnx::NodeProto& node);

}  // namespace tenon::core

#endif  // TENON_CORE_MODEL_ONNX_ORDERING_H_
