#include "core/model/onnx/part.h"

#include <map>
#include <ranges>
#include <set>

#include "core/model/onnx/checking.h"
#include "core/model/onnx/ordering.h"
#include "core/model/onnx/scanner.h"
#include "core/model/onnx/tensors.h"

namespace tenon::core {
namespace {

// Every value of the graph, with whatever is known of its type.
std::map<std::string, onnx::ValueInfoProto> InferValues(onnx::ModelProto model,
                                                        const ReadRequest& request,
                                                        ReaderHost& host) {
  TensorTable tensors(host);
  tensors.Adopt(model);
  CheckAndInfer(model, request, host);
  const onnx::GraphProto& graph = model.graph();
  std::map<std::string, onnx::ValueInfoProto> values;
  for (const onnx::NodeProto& node : graph.node()) {
    for (const std::string& output : node.output()) values[output].set_name(output);
  }
  for (const auto* list : {&graph.value_info(), &graph.output(), &graph.input()}) {
    for (const onnx::ValueInfoProto& value : *list) values[value.name()] = value;
  }
  return values;
}

void MakeWeightsStandard(onnx::ModelProto& model, const std::string& location, ReaderHost& host) {
  ForEachTensor(model, [&](onnx::TensorProto& tensor, bool /*is_initializer*/) {
    if (tensor.data_location() != onnx::TensorProto::EXTERNAL) return;
    if (location.empty()) {
      tensor.set_raw_data(host.BytesOf(TensorTable(host).WeightOf(tensor)));
      tensor.clear_data_location();
      tensor.clear_external_data();
    }
    for (onnx::StringStringEntryProto& entry : *tensor.mutable_external_data()) {
      if (entry.value() == kInlineLocation) entry.set_value(location);
    }
  });
}

}  // namespace

void CutToPart(onnx::ModelProto& model, const ReadRequest& request, const PartRequest& part,
               ReaderHost& host) {
  const std::map<std::string, onnx::ValueInfoProto> values = InferValues(model, request, host);
  const auto find = [&](const std::string& name) {
    sdk::Require(values.contains(name), "it computes no value '", name, "'");
    return values.at(name);
  };
  onnx::GraphProto& graph = *model.mutable_graph();
  SortNodes(graph);

  const std::set<std::string> fed(part.inputs.begin(), part.inputs.end());
  std::set<std::string> needed(part.outputs.begin(), part.outputs.end());
  std::set<const onnx::NodeProto*> kept;
  for (const onnx::NodeProto& node : std::views::reverse(graph.node())) {
    const auto is_wanted = [&](const std::string& name) {
      return !name.empty() && needed.contains(name) && !fed.contains(name);
    };
    if (std::ranges::none_of(node.output(), is_wanted)) continue;
    kept.insert(&node);
    needed.insert(node.input().begin(), node.input().end());
    needed.merge(CapturesOf(node));
  }

  const auto is_unused = [&](const auto& value) {
    return !needed.contains(value.name()) || fed.contains(value.name());
  };
  google::protobuf::erase_if(*graph.mutable_node(),
                             [&](const onnx::NodeProto& node) { return !kept.contains(&node); });
  google::protobuf::erase_if(*graph.mutable_initializer(), is_unused);
  google::protobuf::erase_if(*graph.mutable_input(), is_unused);
  google::protobuf::erase_if(*graph.mutable_value_info(), is_unused);
  for (const std::string& name : part.inputs) *graph.add_input() = find(name);
  graph.clear_output();
  for (const std::string& name : part.outputs) *graph.add_output() = find(name);
  MakeWeightsStandard(model, part.model_location, host);
}

}  // namespace tenon::core
