#ifndef TENON_CORE_MODEL_ONNX_ORDERING_H_
#define TENON_CORE_MODEL_ONNX_ORDERING_H_

#include <string>

#include <functional>
#include <set>

#include "onnx/onnx_pb.h"

namespace tenon::core {

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

// Visits the nodes of nested graphs too, each after the node that holds it.
void ForEachNode(Nodes& nodes, const std::function<void(onnx::NodeProto&)>& visit);

// The names that a node's nested graphs take from outside.
std::set<std::string> CapturesOf(const onnx::NodeProto& node);

// Sorts nodes so that each comes after its inputs, which tools that edit models often neglect. It
// throws unless every value is defined exactly once in its graph, and there is no cycle.
void SortNodes(onnx::GraphProto& graph, const std::set<std::string>& outer_names = {});

// A node's own name, or else that of its first output.
std::string NodeName(const onnx::NodeProto& node);

// Such as "node 'conv1' (Conv)".
std::string NodeText(const onnx::NodeProto& node);

}  // namespace tenon::core

#endif  // TENON_CORE_MODEL_ONNX_ORDERING_H_
