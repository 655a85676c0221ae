#include "core/passes/specializing.h"

#include <algorithm>
#include <numeric>

#include "core/graph/weight.h"
#include "core/passes/passes.h"
#include "tenon/sdk/executable.h"

namespace tenon::core {
namespace {

sdk::Weight ConstantOf(const sdk::TensorInfo& info, const std::vector<std::byte>& bytes) {
  return Weight::Make(info.type, info.shape,
                      Held{CopyBytes({reinterpret_cast<const char*>(bytes.data()), bytes.size()})});
}

}  // namespace

Specializer::Specializer(Context& context, sdk::Graph graph) : graph_(std::move(graph)) {
  if (graph_.nodes.empty() || !std::ranges::all_of(graph_.nodes, [](const sdk::Node& node) {
        return sdk::FindOperator(node) != nullptr;
      }))
    return;
  std::vector<sdk::Stage> stages = sdk::Stage::Split(sdk::Context(&context), graph_);
  if (stages.size() == 1) stage_ = std::move(stages[0]);
}

std::optional<std::vector<tenon_tensor>> Specializer::DeclaredInputs() const {
  std::vector<tenon_tensor> inputs;
  for (const sdk::ValueId id : graph_.inputs) {
    const sdk::Type& type = graph_.values[id].type;
    if (!type.has_rank || type.element_type == TENON_UNDEFINED ||
        std::ranges::count(type.shape, TENON_DYNAMIC) != 0 || ReadsInput(inputs.size()))
      return std::nullopt;
    inputs.push_back({TENON_TENSOR_SIZE, type.element_type, TENON_DEVICE_HOST, type.shape.size(),
                      type.shape.data()});
  }
  return inputs;
}

std::vector<int64_t> Specializer::KeyOf(std::span<const tenon_tensor> inputs) const {
  if (stage_) {
    const auto listed = stage_->KeyOf(inputs, std::pmr::get_default_resource());
    return {listed.begin(), listed.end()};
  }
  std::vector<int64_t> key;
  for (const tenon_tensor& input : inputs) {
    key.insert(key.end(), {input.element_type, static_cast<int64_t>(input.rank)});
    key.insert(key.end(), input.dims, input.dims + input.rank);
  }
  return key;
}

sdk::Graph Specializer::Specialize(std::span<const tenon_tensor> inputs) const {
  sdk::Graph graph = graph_;
  bool has_contents = true;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const sdk::Dims dims = sdk::DimsOf(inputs[i]);
    graph.values[graph.inputs[i]].type =
        sdk::Type::Tensor(inputs[i].element_type, {dims.begin(), dims.end()});
    if (ReadsInput(i) && inputs[i].data == nullptr && sdk::ElementCount(dims) != 0)
      has_contents = false;
  }
  if (!stage_ || !has_contents) return graph;

  const std::vector<sdk::TensorInfo> infos = stage_->Specialize(inputs);
  FreshNames names(graph);
  std::vector<sdk::ValueId> replacements(infos.size());
  std::iota(replacements.begin(), replacements.end(), 0);
  for (size_t id = 0; id < infos.size(); ++id) {
    const sdk::TensorInfo& info = infos[id];
    if (graph.values[id].constant) continue;
    const sdk::Type type = graph.values[id].type = sdk::Type::Tensor(info.type, info.shape);
    if (!info.contents) continue;
    // The value itself stays, since it may be an input or an output.
    replacements[id] = static_cast<sdk::ValueId>(graph.values.size());
    graph.values.push_back(
        {names.Like(graph.values[id].name), type, ConstantOf(info, *info.contents)});
  }
  ReplaceUses(graph, replacements);
  graph.outputs = graph_.outputs;
  RemoveUnused(graph);
  return graph;
}

}  // namespace tenon::core
