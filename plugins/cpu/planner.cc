#include "plugins/cpu/planner.h"

#include "plugins/cpu/kernel.h"

namespace tenon::cpu {

Tensor Planner::Packed(const sdk::Node& node) {
  const auto pack = KernelFamily::Find(node)->packer.pack;
  const sdk::ValueId value = node.inputs[kPackedInput];
  if (const sdk::Weight& weight = graph().values[value].constant) {
    const Packing packing = pack(simd(), node, sdk::Layout::Dense(weight.shape()));
    return Fixed(TENON_FLOAT32, packing.batch(), constants_.Packed(weight, packing.recipe()));
  }
  const Tensor source = Get(value);
  const Packing packing = pack(simd(), node, source.layout);
  const Tensor packed = New(TENON_FLOAT32, {packing.element_count()});
  AddStep([packing, from = Use<const float>(source), to = Use<float>(packed)](const Frame& frame) {
    packing.Run(frame[from], frame[to], frame.pool);
  });
  return packed.With(packing.batch());
}

std::optional<Tensor> Planner::Transformed(const sdk::Node& node) {
  const sdk::Weight& weight = graph().values[node.inputs[kPackedInput]].constant;
  const auto transform =
      weight ? KernelFamily::Find(node)->packer.transform(simd(), graph(), node) : std::nullopt;
  const void* data = transform ? constants_.Packed(weight, transform->recipe) : nullptr;
  if (data == nullptr) return std::nullopt;
  return Fixed(TENON_FLOAT32, {}, data);
}

}  // namespace tenon::cpu
