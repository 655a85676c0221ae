#include "tenon/sdk/wiring.h"

#include <algorithm>
#include <unordered_map>

namespace tenon::sdk {

Wiring::Wiring(const Graph& graph)
    : producer(graph.values.size(), kNoNode),
      users(graph.values.size()),
      is_output(graph.values.size()) {
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    for (const ValueId input : graph.nodes[id].inputs) {
      if (input != kNoValue) users[input].push_back(id);
    }
    for (const ValueId output : graph.nodes[id].outputs) {
      if (output != kNoValue) producer[output] = id;
    }
  }
  for (const ValueId output : graph.outputs) is_output[output] = true;
}

Subgraph Extract(const Graph& graph, const Wiring& wiring, std::span<const NodeId> nodes) {
  Subgraph result;
  Graph& part = result.graph;
  std::unordered_map<ValueId, ValueId> local_ids;
  const auto add = [&](ValueId value) {
    part.values.push_back(graph.values[value]);
    return local_ids[value] = static_cast<ValueId>(part.values.size() - 1);
  };
  const auto is_outside = [&](NodeId id) {
    return !std::binary_search(nodes.begin(), nodes.end(), id);
  };

  part.nodes.reserve(nodes.size());
  part.values.reserve(std::min(graph.values.size(), 3 * nodes.size()));
  for (const NodeId id : nodes) {
    Node node = graph.nodes[id];
    for (ValueId& input : node.inputs) {
      if (input == kNoValue) continue;
      if (const auto known = local_ids.find(input); known != local_ids.end()) {
        input = known->second;
        continue;
      }
      const ValueId local = add(input);
      if (!graph.values[input].constant) {
        part.inputs.push_back(local);
        result.parent_inputs.push_back(input);
      }
      input = local;
    }
    for (ValueId& output : node.outputs) {
      if (output == kNoValue) continue;
      const ValueId local = add(output);
      const std::vector<NodeId>& users = wiring.users[output];
      if (wiring.is_output[output] || std::any_of(users.begin(), users.end(), is_outside)) {
        part.outputs.push_back(local);
        result.parent_outputs.push_back(output);
      }
      output = local;
    }
    part.nodes.push_back(std::move(node));
  }
  return result;
}

}  // namespace tenon::sdk
