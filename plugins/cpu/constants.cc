#include "plugins/cpu/constants.h"

#include "plugins/cpu/kernel.h"

namespace tenon::cpu {

Constants::Constants(const sdk::Context& context, const Machine& machine,
                     const sdk::WeightCache& cache, const sdk::Graph& graph) {
  const auto pack = [&](const Kernel& kernel, const sdk::Node& node, const sdk::Weight& weight) {
    sdk::Require(weight.type() == TENON_FLOAT32, "the weights are ", sdk::TypeName(weight.type()),
                 ", not float32");
    const Packing packing = kernel.pack(machine.simd, node, sdk::Layout::Dense(weight.shape()));
    sdk::Blob& blob = packed_[{weight.abi(), packing.recipe()}];
    if (blob) return;
    blob = cache.GetOrPack(
        context, {&weight, 1}, packing.recipe(), packing.element_count() * sizeof(float),
        [&](const sdk::Context& building, void* packed) {
          const void* source = weight.Borrow(building, alignof(float));
          packing.Run(static_cast<const float*>(source), static_cast<float*>(packed), machine.pool);
        });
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
