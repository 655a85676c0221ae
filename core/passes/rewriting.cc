#include "core/passes/passes.h"

namespace tenon::core {

bool IsRewritable(const sdk::Node& node) {
  // Another domain's operator may have state or effects. Providers need each DequantizeLinear where
  // it is, to find whole quantised units.
  const bool is_random = node.op_type.starts_with("Random") || node.Is("Bernoulli") ||
                         node.Is("Multinomial") || node.Is("Dropout");
  return node.domain.empty() && !is_random && !node.Is("DequantizeLinear");
}

FreshNames::FreshNames(const sdk::Graph& graph) {
  for (const sdk::Value& value : graph.values) counts_[value.name];
  for (const sdk::Node& node : graph.nodes) counts_[node.name];
}

std::string FreshNames::Like(const std::string& name) {
  while (true) {
    std::string candidate = sdk::StrCat(name, ".", ++counts_[name]);
    if (counts_.try_emplace(candidate).second) return candidate;
  }
}

void ReplaceUses(sdk::Graph& graph, const std::vector<sdk::ValueId>& replacements) {
  const auto replace = [&](std::vector<sdk::ValueId>& values) {
    for (sdk::ValueId& value : values) {
      if (value != sdk::kNoValue) value = replacements[value];
    }
  };
  for (sdk::Node& node : graph.nodes) replace(node.inputs);
  replace(graph.outputs);
}

}  // namespace tenon::core
