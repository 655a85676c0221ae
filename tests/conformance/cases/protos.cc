#include "tests/conformance/cases/protos.h"

#include <algorithm>
#include <cstring>

#include "onnx/onnx_pb.h"

namespace tenon::conform {
namespace {

onnx::ModelProto Parsed(const std::string& model) {
  onnx::ModelProto proto;
  sdk::Require(proto.ParseFromString(model), "its model.onnx is not an ONNX model");
  return proto;
}

}  // namespace

std::set<std::string> OperatorsOf(const std::string& model) {
  const onnx::ModelProto proto = Parsed(model);
  std::set<std::string> operators;
  for (const onnx::NodeProto& node : proto.graph().node()) {
    if (node.op_type() == "Constant") continue;  // A provider sees it as a weight.
    operators.insert(node.domain().empty() ? node.op_type() : node.domain() + '.' + node.op_type());
  }
  return operators;
}

Example WithConstants(const Example& example) {
  onnx::ModelProto proto = Parsed(example.model);
  onnx::GraphProto& graph = *proto.mutable_graph();
  std::set<std::string> constants;
  for (const onnx::TensorProto& tensor : graph.initializer()) constants.insert(tensor.name());
  size_t fed = 0;
  for (const onnx::ValueInfoProto& input : graph.input()) {
    if (constants.contains(input.name()) || fed++ == 0) continue;
    const Tensor& value = example.inputs[0].at(fed - 1);
    onnx::TensorProto& tensor = *graph.add_initializer();
    tensor.set_name(input.name());
    tensor.set_data_type(value.type);
    tensor.mutable_dims()->Assign(value.shape.begin(), value.shape.end());
    tensor.set_raw_data(value.bytes);
    constants.insert(input.name());
  }
  google::protobuf::erase_if(*graph.mutable_input(), [&](const onnx::ValueInfoProto& input) {
    return constants.contains(input.name());
  });
  return Example{proto.SerializeAsString(),
                 example.base_dir,
                 {{example.inputs[0][0]}},
                 {example.expected[0]},
                 example.comparison};
}

std::optional<std::string> WithOtherWeights(const std::string& model, bool changes_all) {
  onnx::ModelProto proto = Parsed(model);
  bool has_changed = false;
  for (onnx::TensorProto& tensor : *proto.mutable_graph()->mutable_initializer()) {
    if (tensor.data_type() != onnx::TensorProto::FLOAT || tensor.raw_data().empty()) continue;
    std::string& bytes = *tensor.mutable_raw_data();
    const size_t count = bytes.size() / sizeof(float);
    // Past the middle, where a key that samples the weights is unlikely to look.
    const size_t chosen = count * 5 / 8;
    for (size_t i = changes_all ? 0 : chosen; i < (changes_all ? count : chosen + 1); ++i) {
      float value = 0;
      std::memcpy(&value, &bytes[i * sizeof(float)], sizeof(float));
      value = changes_all ? value * 1.5F : value + 8;  // A variance stays positive.
      std::memcpy(&bytes[i * sizeof(float)], &value, sizeof(float));
    }
    has_changed = true;
  }
  return has_changed ? std::optional(proto.SerializeAsString()) : std::nullopt;
}

}  // namespace tenon::conform
