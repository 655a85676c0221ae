#ifndef TENON_TESTS_CONFORMANCE_HOST_LENT_GRAPH_H_
#define TENON_TESTS_CONFORMANCE_HOST_LENT_GRAPH_H_

#include "tenon/abi/ext/onnx_export.h"
#include "tests/conformance/host/case_graph.h"
#include "tests/conformance/host/handles.h"

namespace tenon::conform {

// A graph for one call, all of it in that call's memory. Its handles are added to `weights`.
class LentGraph {
 public:
  LentGraph(Call& call, const CaseGraph& source, const sdk::Graph& graph,
            std::deque<StrictWeight>& weights);
  LentGraph(const LentGraph&) = delete;
  LentGraph& operator=(const LentGraph&) = delete;
  ~LentGraph();

  const tenon_graph* abi() const { return abi_; }
  static tenon_onnx_export ExportTable();

 private:
  const tenon_weight* Lend(const sdk::Weight& weight);
  const tenon_type* Lend(const sdk::Type& type);
  tenon_attribute Lend(const sdk::Attribute& attribute);
  tenon_node Lend(const sdk::Node& node);

  Call& call_;
  Arena& arena_;
  const CaseGraph& source_;
  const sdk::Graph& graph_;
  std::deque<StrictWeight>& weights_;
  size_t first_weight_;
  const tenon_graph* abi_;
};

}  // namespace tenon::conform

#endif  // TENON_TESTS_CONFORMANCE_HOST_LENT_GRAPH_H_
