#ifndef TENON_CORE_GRAPH_MODEL_H_
#define TENON_CORE_GRAPH_MODEL_H_

#include <string>
#include <utility>
#include <vector>

#include "tenon/sdk/graph.h"

namespace tenon::core {

// A domain and an operator's name.
using OperatorId = std::pair<std::string, std::string>;

// A graph with the interface that applications see.
struct Model {
  sdk::Graph graph;

  // One per input of the graph: the initializer that stands in if it is not fed, or none.
  std::vector<sdk::Weight> defaults;

  // One per output of the graph, as declared. Passes may point an output at a value of another
  // name.
  std::vector<sdk::Value> outputs;

  // The operators in use that have a function body.
  std::vector<OperatorId> functions;
  // The model's opsets and metadata, as a serialised ModelProto without nodes or values.
  std::string header;
};

}  // namespace tenon::core

#endif  // TENON_CORE_GRAPH_MODEL_H_
