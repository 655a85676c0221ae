#include "tests/conformance/host/case_graph.h"

#include <algorithm>
#include <numeric>

#include "core/graph/abi_graph.h"
#include "core/model/parse.h"
#include "core/passes/passes.h"
#include "core/passes/specializing.h"

namespace tenon::conform {

CaseGraph::CaseGraph(std::string model, const std::filesystem::path& base_dir)
    : bytes_(std::move(model)),
      location_{.bytes = bytes_, .base_dir = base_dir},
      files_(location_),
      model_(core::ParseModel(context_, files_, {})) {
  core::SeparateDequantizers(model_.graph);
  const sdk::Graph& graph = model_.graph;
  for (const sdk::Value& value : graph.values) {
    const bool is_tensor =
        value.type.kind == TENON_KIND_TENSOR || value.type.kind == TENON_KIND_UNKNOWN;
    if (!is_tensor || value.type.element_type == TENON_STRING) {
      sdk::Fail(TENON_UNSUPPORTED, "a run cannot pass a ", value.type.Text());
    }
  }
  if (!model_.bodies.empty()) sdk::Fail(TENON_UNSUPPORTED, "the host runs control flow itself");
  if (graph.nodes.empty())
    sdk::Fail(TENON_UNSUPPORTED, "the host gives a provider nothing of this model");
  std::vector<sdk::NodeId> nodes(graph.nodes.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  part_ = sdk::Extract(graph, sdk::Wiring(graph), nodes);
}

std::pair<std::vector<int64_t>, sdk::Graph> CaseGraph::Specialized(
    const Tensors& compiled_inputs) const {
  std::vector<tenon_tensor> inputs;
  for (const Tensor& input : compiled_inputs) {
    inputs.push_back({TENON_TENSOR_SIZE, input.type, TENON_DEVICE_HOST, input.shape.size(),
                      input.shape.data(), input.bytes.data()});
  }
  const core::Specializer specializer(context_, compiled());
  return {specializer.KeyOf(inputs), specializer.Specialize(inputs)};
}

Tensor CaseGraph::Read(const sdk::Weight& weight) const {
  return {weight.type(), weight.shape(),
          std::string(core::Weight::From(weight).Read(context_).view)};
}

tenon_digest CaseGraph::Digest(const sdk::Weight& weight) const {
  return core::Weight::From(weight).Digest(context_);
}

tenon_digest CaseGraph::Digest(const sdk::Graph& graph) const {
  const core::AbiGraph abi(graph);
  tenon_digest digest{};
  context_.Check(abi.get()->digest(abi.get(), &context_, &digest), "digest");
  return digest;
}

Tensor CaseGraph::GivenValue(sdk::ValueId value, const Tensors& inputs) const {
  size_t fed = 0;
  for (size_t i = 0; i < model_.defaults.size(); ++i) {
    const sdk::Weight& fallback = model_.defaults[i];
    if (whole().inputs[i] == value) {
      sdk::Require(fallback || fed < inputs.size(), "the case has no input_", fed, ".pb");
      return fallback ? Read(fallback) : inputs[fed];
    }
    if (!fallback) ++fed;
  }
  return Read(whole().values[value].constant);
}

Tensors CaseGraph::CompiledInputs(const Tensors& inputs) const {
  Tensors tensors;
  for (const sdk::ValueId value : part_.parent_inputs) tensors.push_back(GivenValue(value, inputs));
  return tensors;
}

Tensors CaseGraph::ModelOutputs(const Tensors& inputs, const Tensors& compiled_outputs) const {
  Tensors tensors;
  for (const sdk::ValueId value : whole().outputs) {
    const size_t index =
        std::ranges::find(part_.parent_outputs, value) - part_.parent_outputs.begin();
    tensors.push_back(index < compiled_outputs.size() ? compiled_outputs[index]
                                                      : GivenValue(value, inputs));
  }
  return tensors;
}

}  // namespace tenon::conform
