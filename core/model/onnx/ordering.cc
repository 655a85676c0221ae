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

void ForEachNode(Nodes& nodes, const std::function<void(onnx::NodeProto&)>& visit) {
  for (onnx::NodeProto& node : nodes) {
    visit(node);
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) ForEachNode(*attribute.mutable_g()->mutable_node(), visit);
    }
  }
}

std::set<std::string> CapturesOf(const onnx::NodeProto& node) {
  std::set<std::string> captures;
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    if (!attribute.has_g()) continue;
    const onnx::GraphProto& body = attribute.g();
    std::set<std::string> used;
    for (const onnx::ValueInfoProto& output : body.output()) used.insert(output.name());
    for (const onnx::NodeProto& inner : body.node()) {
      used.insert(inner.input().begin(), inner.input().end());
      used.merge(CapturesOf(inner));
    }
    for (const onnx::ValueInfoProto& input : body.input()) used.erase(input.name());
    for (const onnx::TensorProto& tensor : body.initializer()) used.erase(tensor.name());
    for (const onnx::NodeProto& inner : body.node()) {
      for (const std::string& output : inner.output()) used.erase(output);
    }
    captures.merge(used);
  }
  captures.erase("");
  return captures;
}

void SortNodes(onnx::GraphProto& graph, const std::set<std::string>& outer_names) {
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
    for (const std::string& output : node.output()) {
      if (!output.empty()) define(output, id);
    }
  }
  for (const std::string& name : outer_names) producers.emplace(name, kGiven);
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
    const auto wait_for = [&](const std::string& input) {
      const int producer =
          input.empty() ? kGiven : producer_of(input, [&] { return NodeText(graph.node(id)); });
      if (producer == kGiven) return;
      users[producer].push_back(id);
      ++waiting[id];
    };
    const std::set<std::string> captures = CapturesOf(graph.node(id));
    std::ranges::for_each(graph.node(id).input(), wait_for);
    std::ranges::for_each(captures, wait_for);
    for (onnx::AttributeProto& attribute : *graph.mutable_node(id)->mutable_attribute()) {
      if (attribute.has_g()) SortNodes(*attribute.mutable_g(), captures);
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
