#ifndef TENON_TESTS_CONFORMANCE_HOST_CASE_GRAPH_H_
#define TENON_TESTS_CONFORMANCE_HOST_CASE_GRAPH_H_

#include "core/graph/model.h"
#include "core/graph/weight.h"
#include "core/model/model_files.h"
#include "tenon/sdk/wiring.h"
#include "tests/conformance/tensor.h"

namespace tenon::conform {

// A case's model, parsed and not simplified.
class CaseGraph {
 public:
  CaseGraph(std::string model, const std::filesystem::path& base_dir);

  // As claim sees it, and as compile does once all of its nodes are accepted.
  const sdk::Graph& whole() const { return model_.graph; }
  const sdk::Graph& compiled() const { return part_.graph; }

  // As compile sees it if the provider takes only fixed shapes. The key tells the shapes apart.
  std::pair<std::vector<int64_t>, sdk::Graph> Specialized(const Tensors& compiled_inputs) const;
  const std::string& header() const { return model_.header; }

  Tensor Read(const sdk::Weight& weight) const;
  tenon_digest Digest(const sdk::Weight& weight) const;
  tenon_digest Digest(const sdk::Graph& graph) const;

  // From the inputs that the model must be fed, and to the outputs that it declares.
  Tensors CompiledInputs(const Tensors& inputs) const;
  Tensors ModelOutputs(const Tensors& inputs, const Tensors& compiled_outputs) const;

 private:
  Tensor GivenValue(sdk::ValueId value, const Tensors& inputs) const;

  std::string bytes_;
  core::ModelLocation location_;
  core::ModelFiles files_;
  core::Monitor monitor_;
  core::WeightServices services_{};
  mutable core::Context context_{monitor_, &services_};
  core::Model model_;
  sdk::Subgraph part_;
};

}  // namespace tenon::conform

#endif  // TENON_TESTS_CONFORMANCE_HOST_CASE_GRAPH_H_
