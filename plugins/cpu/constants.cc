#include "plugins/cpu/constants.h"

#include "plugins/cpu/kernel.h"

namespace tenon::cpu {

Constants::Constants(const sdk::Context& context, const Machine& machine,
                     const sdk::WeightCache& cache, const sdk::Graph& graph) {
  const auto derive = [&](const sdk::Weight& weight, const std::string& recipe, int64_t count,
                          const auto& make) {
    const auto known = packed_.find({weight.abi(), recipe});
    if (known != packed_.end()) return known->second;
    return cache.GetOrPack(context, {&weight, 1}, recipe, count * sizeof(float),
                           [&](const sdk::Context& building, void* result) {
                             make(
                                 static_cast<const float*>(weight.Borrow(building, alignof(float))),
                                 static_cast<float*>(result));
                           });
  };
  const auto try_transform = [&](const Kernel& kernel, const sdk::Node& node,
                                 const sdk::Weight& weight) {
    if (kernel.transform == nullptr || !machine.optimizes) return false;
    const std::optional<WeightTransform> transform = kernel.transform(machine.simd, graph, node);
    if (!transform) return false;
    // The verdict is stored after the result, so that a warm start need not read the weights.
    const int64_t count = transform->element_count;
    const sdk::Blob blob =
        derive(weight, transform->recipe, count + 1, [&](const float* source, float* result) {
          result[count] = transform->run(source, result, machine.pool) ? 1 : 0;
        });
    const bool suits = static_cast<const float*>(blob.get())[count] != 0;
    if (suits) packed_[{weight.abi(), transform->recipe}] = blob;
    return suits;
  };
  const auto pack = [&](const Kernel& kernel, const sdk::Node& node, const sdk::Weight& weight) {
    sdk::Require(weight.type() == TENON_FLOAT32, "the weights are ", sdk::TypeName(weight.type()),
                 ", not float32");
    if (try_transform(kernel, node, weight)) return;
    const Packing packing = kernel.pack(machine.simd, node, sdk::Layout::Dense(weight.shape()));
    const auto run = [&](const float* source, float* result) {
      packing.Run(source, result, machine.pool);
    };
    packed_[{weight.abi(), packing.recipe()}] =
        derive(weight, packing.recipe(), packing.element_count(), run);
  };

  for (const sdk::Node& node : graph.nodes) {
    context.ThrowIfCancelled();
    context.Progress("packing weights", &node - graph.nodes.data(), graph.nodes.size());
    const Kernel& kernel = *FindKernel(node);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] == sdk::kNoValue) continue;
      const sdk::Weight& weight = graph.values[node.inputs[i]].constant;
      if (!weight) continue;
      if (kernel.pack != nullptr && i == kPackedInput) {
        sdk::AtNode(node, [&] { pack(kernel, node, weight); });
      } else {
        Pin(context, weight);
      }
    }
    for (const sdk::Attribute& attribute : node.attributes) {
      const auto* weights = std::get_if<std::vector<sdk::Weight>>(&attribute.values);
      if (weights == nullptr) continue;
      for (const sdk::Weight& weight : *weights) Pin(context, weight);
    }
  }
}

void Constants::Pin(const sdk::Context& context, const sdk::Weight& weight) {
  if (!pinned_.contains(weight.abi())) pinned_[weight.abi()] = {weight, weight.Pin(context)};
}

}  // namespace tenon::cpu
