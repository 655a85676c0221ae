#include "plugins/onednn/weights.h"

#include "plugins/onednn/kernel.h"
#include "tenon/sdk/patterns/quantized_unit.h"

namespace tenon::onednn {
namespace {

std::string TextOf(const Desc& desc) {
  return sdk::StrCat("type ", static_cast<int>(desc.get_data_type()), " ", desc.get_dims(), " in ",
                     desc.get_padded_dims(), " by ", desc.get_strides(), ", blocks ",
                     desc.get_inner_blks(), " of ", desc.get_inner_idxs(), ", ", desc.get_size(),
                     " bytes");
}

// All of a node that its layout depends on.
std::string TextOf(const sdk::Graph& graph, const sdk::Node& node) {
  std::string text =
      sdk::StrCat(node.op_type, " of ", graph.values[node.inputs[0]].type.shape, " and ",
                  graph.values[node.inputs[sdk::WeightsInput(node)]].type.shape);
  for (const sdk::ValueId input : node.inputs) {
    if (input != sdk::kNoValue && sdk::IsFusedUnit(node)) text += graph.values[input].type.Text();
  }
  for (const sdk::Attribute& attribute : node.attributes) {
    if (const auto* ints = std::get_if<std::vector<int64_t>>(&attribute.values))
      text += sdk::StrCat(", ", attribute.name, *ints);
  }
  return text + node.String("auto_pad", "");
}

// Asking oneDNN which layout it wants takes longer than all else in a warm start, so the answer is
// cached too.
std::optional<Reordering> CachedLayout(const sdk::Context& context, const Machine& machine,
                                       const sdk::Graph& graph, const sdk::Node& node,
                                       ChooseLayout choose) {
  const size_t size = DescOf(TENON_FLOAT32, {}).get_blob().size();
  const auto ask = [&](const sdk::Context& /*building*/, void* answer) {
    std::optional<Reordering> reordering = choose(machine, graph, node);
    if (!reordering) return;
    auto* const bytes = static_cast<uint8_t*>(answer);
    std::copy_n(reordering->from.get_blob().begin(), size, bytes);
    std::copy_n(reordering->to.get_blob().begin(), size, bytes + size);
    bytes[2 * size] = 1;
  };
  const std::string recipe =
      sdk::StrCat(machine.description, " (", dnnl_version()->hash, "): the layout in ",
                  sdk::TypeName(machine.type), " on ", machine.pool.thread_count(), " threads for ",
                  TextOf(graph, node));
  const sdk::Blob answer = machine.cache.GetOrPack(context, {}, recipe, 2 * size + 1, ask);
  const auto* const bytes = static_cast<const uint8_t*>(answer.get());
  if (bytes[2 * size] == 0) return std::nullopt;
  return {
      {Desc(std::vector(bytes, bytes + size)), Desc(std::vector(bytes + size, bytes + 2 * size))}};
}

}  // namespace

Weights::Weights(const sdk::Context& context, const Machine& machine, const sdk::Graph& graph)
    : pinned_(context, machine.pool, graph, [&](const sdk::Node& node) {
        return Reorder(context, machine, graph, node) ? 1 << sdk::WeightsInput(node) : 0;
      }) {}

const ReorderedWeight* Weights::Find(const sdk::Node& node) const {
  const auto found = reordered_.find(&node);
  return found != reordered_.end() ? &found->second : nullptr;
}

bool Weights::Reorder(const sdk::Context& context, const Machine& machine, const sdk::Graph& graph,
                      const sdk::Node& node) {
  const auto* kernel = KernelFamily::Find(node);
  if (kernel == nullptr || kernel->packer == nullptr) return false;
  const sdk::Weight& weight = graph.values[node.inputs[sdk::WeightsInput(node)]].constant;
  if (!weight || weight.byte_count() == 0) return false;
  DescribeForThreads(machine.pool.thread_count());
  const std::optional<Reordering> reordering =
      CachedLayout(context, machine, graph, node, kernel->packer);
  if (!reordering) return false;

  const auto& [from, to] = *reordering;
  const auto pack = [&](const sdk::Context& building, void* packed) {
    const Primitive reorder(
        dnnl::reorder::primitive_desc(machine.engine, from, machine.engine, to, Attributes()),
        {DNNL_ARG_FROM, DNNL_ARG_TO});

    std::vector<std::byte> scratchpad(reorder.scratchpad_size());
    reorder.Run(std::array<void*, 3>{const_cast<void*>(weight.Borrow(building, alignof(float))),
                                     packed, scratchpad.data()},
                machine.pool);
  };
  const std::string recipe = sdk::StrCat(machine.description, " (", dnnl_version()->hash,
                                         "): ", TextOf(from), " to ", TextOf(to));
  sdk::Blob bytes = machine.cache.GetOrPack(context, {&weight, 1}, recipe, to.get_size(), pack);
  const std::scoped_lock lock(mutex_);
  reordered_[&node] = {to, std::move(bytes)};
  return true;
}

}  // namespace tenon::onednn
