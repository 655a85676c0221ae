#include <algorithm>
#include <ranges>

#include "core/passes/passes.h"

namespace tenon::core {

void RemoveUnused(sdk::Graph& graph) {
  std::vector<bool> is_used(graph.values.size());
  const auto use = [&](const std::vector<sdk::ValueId>& values) {
    for (const sdk::ValueId value : values) {
      if (value != sdk::kNoValue) is_used[value] = true;
    }
  };
  const auto is_unused = [&](const sdk::Node& node) {
    return std::ranges::none_of(
        node.outputs, [&](sdk::ValueId id) { return id != sdk::kNoValue && is_used[id]; });
  };
  use(graph.inputs);
  use(graph.outputs);
  for (const sdk::Node& node : std::views::reverse(graph.nodes)) {
    if (is_unused(node)) continue;
    use(node.inputs);
    use(node.outputs);
  }
  std::erase_if(graph.nodes, is_unused);

  std::vector<sdk::ValueId> new_ids(graph.values.size(), sdk::kNoValue);
  std::vector<sdk::Value> values;
  for (size_t id = 0; id < graph.values.size(); ++id) {
    if (!is_used[id]) continue;
    new_ids[id] = static_cast<sdk::ValueId>(values.size());
    values.push_back(std::move(graph.values[id]));
  }
  graph.values = std::move(values);
  ReplaceUses(graph, new_ids);
  for (sdk::ValueId& input : graph.inputs) input = new_ids[input];
  for (sdk::Node& node : graph.nodes) {
    for (sdk::ValueId& output : node.outputs) {
      if (output != sdk::kNoValue) output = new_ids[output];
    }
  }
}

}  // namespace tenon::core
