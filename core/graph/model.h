#ifndef TENON_CORE_GRAPH_MODEL_H_
#define TENON_CORE_GRAPH_MODEL_H_

#include <string>
#include <utility>
#include <vector>

#include "tenon/sdk/graph.h"

namespace tenon::core {

// A domain and an operator's name.
using OperatorId = std::pair<std::string, std::string>;

// A node with nested graphs has two more attributes. One lists them, as indices into the model's
// bodies. The other counts the outer values that they use, which are the last inputs of the node
// and of each body.
inline constexpr const char* kBodiesAttribute = "#bodies";
inline constexpr const char* kCapturesAttribute = "#captures";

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
  std::vector<sdk::Graph> bodies;  // Each comes before any that holds it.
};

}  // namespace tenon::core

#endif  // TENON_CORE_GRAPH_MODEL_H_
