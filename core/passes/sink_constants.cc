#include "core/passes/passes.h"

namespace tenon::core {

void SinkConstants(sdk::Graph& graph, std::vector<sdk::Graph>& bodies) {
  for (sdk::Node& node : graph.nodes) {
    const std::vector<int64_t>* nested = node.Find<int64_t>(kBodiesAttribute);
    if (nested == nullptr) continue;
    int64_t captures = node.Int(kCapturesAttribute, 0);
    for (int64_t from_end = captures; from_end > 0; --from_end) {
      const sdk::Value& outer = graph.values[node.inputs.end()[-from_end]];
      for (const int64_t index : *nested) {
        sdk::Graph& body = bodies[index];
        sdk::Value& inner = body.values[body.inputs.end()[-from_end]];
        inner.type = outer.type;
        inner.constant = outer.constant;
        if (outer.constant) body.inputs.erase(body.inputs.end() - from_end);
      }
      if (!outer.constant) continue;
      node.inputs.erase(node.inputs.end() - from_end);
      --captures;
    }
    std::ranges::find(node.attributes, kCapturesAttribute, &sdk::Attribute::name)->values =
        std::vector{captures};
  }
}

}  // namespace tenon::core
