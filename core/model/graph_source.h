#ifndef TENON_CORE_MODEL_GRAPH_SOURCE_H_
#define TENON_CORE_MODEL_GRAPH_SOURCE_H_

#include "core/model/model_files.h"
#include "tenon/sdk/graph.h"

namespace tenon::core {

// An application's graph as a model in memory, so that it is checked and expanded like any other.
// Its weights stay where they are.
class GraphSource {
 public:
  explicit GraphSource(const sdk::Graph& graph);
  GraphSource(const GraphSource&) = delete;
  GraphSource& operator=(const GraphSource&) = delete;

  const ModelLocation& location() const { return location_; }

  // Throws unless all of its indices and names are sound.
  static sdk::Graph Read(const tenon_graph& abi);

 private:
  std::string bytes_;
  ModelLocation location_;
};

}  // namespace tenon::core

#endif  // TENON_CORE_MODEL_GRAPH_SOURCE_H_
