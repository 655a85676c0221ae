#include "core/passes/passes.h"
#include "tenon/sdk/wiring.h"

namespace tenon::core {

void SeparateDequantizers(sdk::Graph& graph) {
  if (std::ranges::none_of(graph.nodes,
                           [](const sdk::Node& node) { return node.Is("DequantizeLinear"); }))
    return;
  const sdk::Wiring wiring(graph);
  FreshNames names(graph);
  std::vector<sdk::Node> nodes;
  for (sdk::NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    sdk::Node node = graph.nodes[id];
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const sdk::ValueId shared = node.inputs[i];
      if (shared == sdk::kNoValue || shared >= std::ssize(wiring.producer)) continue;
      const sdk::NodeId producer = wiring.producer[shared];
      if (producer == sdk::kNoNode || !graph.nodes[producer].Is("DequantizeLinear")) continue;
      // The first user keeps the original, unless the application wants its result.
      if (wiring.users[shared].front() == id && !wiring.is_output[shared]) continue;
      const auto own = static_cast<sdk::ValueId>(graph.values.size());
      graph.values.push_back({names.Like(graph.values[shared].name), graph.values[shared].type});
      nodes.emplace_back(graph.nodes[producer]).outputs = {own};
      nodes.back().name = names.Like(nodes.back().name);
      std::ranges::replace(node.inputs, shared, own);
    }
    nodes.push_back(std::move(node));
  }
  graph.nodes = std::move(nodes);
}

}  // namespace tenon::core
