#include "core/runtime/grouping.h"

#include <map>

#include "core/model/graph_source.h"
#include "tenon/sdk/wiring.h"

namespace tenon::core {

std::vector<int32_t> GroupNodes(sdk::Graph graph, SessionOptions options, const Monitor& monitor) {
  // Each node must come out of loading under a name of its own, unless it is expanded.
  const sdk::Wiring wiring(graph);
  std::map<std::string, size_t> indices;
  for (sdk::Node& node : graph.nodes) {
    node.name = sdk::StrCat("#", indices.size(), "#");
    indices.emplace(node.name, indices.size());
    for (const sdk::ValueId output : node.outputs) {
      if (output != sdk::kNoValue && wiring.users[output].empty() && !wiring.is_output[output])
        graph.outputs.push_back(output);
    }
  }
  const GraphSource source(graph);
  options.model = source.location();
  options.cache = {.enabled = false};
  options.partition_only = options.keeps_nodes = true;

  std::vector<std::optional<bool>> is_taken(graph.nodes.size());
  bool takes_expansions = true;
  for (const NodeReport& node : Session(options, monitor).Report()) {
    if (const auto index = indices.find(node.name); index != indices.end()) {
      is_taken[index->second] = is_taken[index->second].value_or(true) && !node.provider.empty();
    } else {
      takes_expansions &= !node.provider.empty();
    }
  }
  constexpr int kOurs = 0;
  std::vector<Assignment> assignments;
  assignments.reserve(is_taken.size());
  for (const std::optional<bool> verdict : is_taken)
    assignments.push_back({verdict.value_or(takes_expansions) ? kOurs : 1});

  std::vector<int32_t> groups(graph.nodes.size(), -1);
  int32_t count = 0;
  for (const Partition& partition : FormPartitions(graph, assignments)) {
    if (partition.provider != kOurs) continue;
    for (const sdk::NodeId id : partition.nodes) groups[id] = count;
    ++count;
  }
  return groups;
}

}  // namespace tenon::core
