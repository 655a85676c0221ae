#include <numeric>
#include <unordered_map>

#include "core/graph/encoding.h"
#include "core/passes/passes.h"

namespace tenon::core {

void MergeCommonNodes(sdk::Graph& graph) {
  std::vector<sdk::ValueId> replacements(graph.values.size());
  std::iota(replacements.begin(), replacements.end(), 0);
  std::unordered_map<std::string, const sdk::Node*> seen;
  for (sdk::Node& node : graph.nodes) {
    for (sdk::ValueId& input : node.inputs) {
      if (input != sdk::kNoValue) input = replacements[input];
    }
    if (!IsRewritable(node)) continue;
    Encoder key([](Encoder& out, const sdk::Weight& weight) {
      out.Put(static_cast<const void*>(weight.abi()));
    });
    key.PutOperation(node);
    for (const sdk::ValueId output : node.outputs) key.Put(output == sdk::kNoValue);
    const sdk::Node& first = *seen.try_emplace(key.bytes(), &node).first->second;
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.outputs[i] != sdk::kNoValue) replacements[node.outputs[i]] = first.outputs[i];
    }
  }
  ReplaceUses(graph, replacements);
}

}  // namespace tenon::core
