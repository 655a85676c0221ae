// Who produces and who uses each value of a graph, and cutting a graph along those edges.

#ifndef TENON_SDK_WIRING_H_
#define TENON_SDK_WIRING_H_

#include <span>
#include <vector>

#include "tenon/sdk/graph.h"

namespace tenon::sdk {

struct Wiring {
  explicit Wiring(const Graph& graph);

  // All indexed by value.
  std::vector<NodeId> producer;            // kNoNode for inputs and constants.
  std::vector<std::vector<NodeId>> users;  // Once per use.
  std::vector<bool> is_output;
};

// Some nodes of a graph as a graph of their own, with its boundary in the parent's ids.
struct Subgraph {
  Graph graph;
  std::vector<ValueId> parent_inputs;
  std::vector<ValueId> parent_outputs;
};

// `nodes` must be sorted. The outputs are the values that anything outside them needs.
Subgraph Extract(const Graph& graph, const Wiring& wiring, std::span<const NodeId> nodes);

}  // namespace tenon::sdk

#endif  // TENON_SDK_WIRING_H_
