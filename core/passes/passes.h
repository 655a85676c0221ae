// Rewrites that are exact and good for every provider. Fusion belongs to the plugins.

#ifndef TENON_CORE_PASSES_PASSES_H_
#define TENON_CORE_PASSES_PASSES_H_

#include <functional>
#include <map>
#include <vector>

#include "core/base/context.h"
#include "core/graph/model.h"

namespace tenon::core {

// Replaces nodes whose inputs are all constant by their results. `can_evaluate` flags the nodes
// that the context's evaluator runs. A nested graph may never run, so there a node that does not
// fit its operands stays.
void FoldConstants(Context& context, sdk::Graph& graph, const std::vector<bool>& can_evaluate,
                   bool is_nested);

// Merges constants of equal type, shape and bytes.
void ShareConstants(Context& context, sdk::Graph& graph);

// Merges nodes that compute the same from the same.
void MergeCommonNodes(sdk::Graph& graph);

// Drops the nodes and values that no output needs. The graph's inputs stay.
void RemoveUnused(sdk::Graph& graph);

// Gives each user of a DequantizeLinear one of its own, so that a provider can take it as a unit.
void SeparateDequantizers(sdk::Graph& graph);

// Makes the constants that nested graphs take from `graph` their own.
void SinkConstants(sdk::Graph& graph, std::vector<sdk::Graph>& bodies);

// Names that no value or node of a graph has.
class FreshNames {
 public:
  explicit FreshNames(const sdk::Graph& graph);
  std::string Like(const std::string& name);

 private:
  std::map<std::string, int> counts_;
};

// Whether a node may be folded or merged.
bool IsRewritable(const sdk::Node& node);

// Points every use of each value at `replacements[value]`.
void ReplaceUses(sdk::Graph& graph, const std::vector<sdk::ValueId>& replacements);

}  // namespace tenon::core

#endif  // TENON_CORE_PASSES_PASSES_H_
