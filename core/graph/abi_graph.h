#ifndef TENON_CORE_GRAPH_ABI_GRAPH_H_
#define TENON_CORE_GRAPH_ABI_GRAPH_H_

#include <memory_resource>
#include <span>

#include "tenon/abi/graph.h"
#include "tenon/sdk/graph.h"

namespace tenon::core {

// A type as the ABI has it. It points into `type` and `memory`.
const tenon_type* TypeToAbi(const sdk::Type& type, std::pmr::memory_resource& memory);

// A graph as the ABI has it. It points into `graph`, which must outlive it.
class AbiGraph : private tenon_graph {
 public:
  explicit AbiGraph(const sdk::Graph& graph);

  const tenon_graph* get() const { return this; }

 private:
  const sdk::Graph& graph_;
  std::pmr::monotonic_buffer_resource memory_;
};

}  // namespace tenon::core

#endif  // TENON_CORE_GRAPH_ABI_GRAPH_H_
