#include "core/model/onnx/ordering.h"

#include <algorithm>
#include <queue>
#include <unordered_map>
#include <vector>

#include "tenon/sdk/graph.h"

namespace tenon::core {

std::string NodeName(const onnx::NodeProto& node) {
  if (!node.name().empty()) return node.name();
  return node.output_size() > 0 && !node.output(0).empty() ? node.output(0) : node.op_type();
}

std::string NodeText(const onnx::NodeProto& node) {
  return sdk::Node{NodeName(node), node.domain(), node.op_type()}.Text();
}

void SortNodes(onnx::GraphProto& graph) {
  if (graph.sparse_initializer_size() != 0)
    sdk::Fail(TENON_UNSUPPORTED, "sparse initializers are not supported");
  constexpr int kGiven = -1;
  std::unordered_map<std::string_view, int> producers;
  const auto define = [&](const std::string& name, int producer) {
    if (!producers.emplace(name, producer).second) {
      sdk::Fail(TENON_INVALID_MODEL, "the value '", name, "' is defined twice");
    }
  };
  for (const onnx::ValueInfoProto& input : graph.input()) define(input.name(), kGiven);
  for (const onnx::TensorProto& tensor : graph.initializer())
    producers.emplace(tensor.name(), kGiven);
  for (int id = 0; id < graph.node_size(); ++id) {
    const onnx::NodeProto& node = graph.node(id);
    for (const onnx::AttributeProto& attribute : node.attribute()) {
      if (!attribute.has_g() && attribute.graphs_size() == 0) continue;
      sdk::Fail(TENON_UNSUPPORTED, NodeText(node),
                " has a nested graph, and control flow is not supported");
    }
    for (const std::string& output : node.output()) {
      if (!output.empty()) define(output, id);
    }
  }
  const auto producer_of = [&](const std::string& name, const auto& user) {
    const auto found = producers.find(name);
    if (found == producers.end()) {
      sdk::Fail(TENON_INVALID_MODEL, user(), " uses '", name, "', which nothing defines");
    }
    return found->second;
  };
  for (const onnx::ValueInfoProto& output : graph.output())
    producer_of(output.name(), [] { return "an output"; });

  // Taking the earliest ready node leaves a sorted graph as it is.
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  std::vector<int> waiting(graph.node_size());
  std::vector<std::vector<int>> users(graph.node_size());
  for (int id = 0; id < graph.node_size(); ++id) {
    for (const std::string& input : graph.node(id).input()) {
      const int producer =
          input.empty() ? kGiven : producer_of(input, [&] { return NodeText(graph.node(id)); });
      if (producer == kGiven) continue;
      users[producer].push_back(id);
      ++waiting[id];
    }
    if (waiting[id] == 0) ready.push(id);
  }
  std::vector<onnx::NodeProto*> sorted;
  while (!ready.empty()) {
    const int id = ready.top();
    ready.pop();
    sorted.push_back(graph.mutable_node(id));
    for (const int user : users[id]) {
      if (--waiting[user] == 0) ready.push(user);
    }
  }
  if (const auto stuck = std::ranges::find_if(waiting, std::identity{}); stuck != waiting.end()) {
    sdk::Fail(TENON_INVALID_MODEL, NodeText(graph.node(static_cast<int>(stuck - waiting.begin()))),
              " depends on a cycle");
  }
  std::ranges::copy(sorted, graph.mutable_node()->pointer_begin());
}

}  // namespace tenon::core
