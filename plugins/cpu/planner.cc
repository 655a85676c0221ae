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
  return Pack(pack(simd(), node, source.layout), source);
}

Scratch Planner::NewScratch(int64_t floats, size_t slot) {
  std::optional<Tensor>& memory = scratch_[slot];
  if (!memory || memory->shape()[1] < floats)
    memory = New(TENON_FLOAT32, {thread_count(), sdk::RoundUp(floats, 64)});
  return {Use<float>(memory), memory->shape()[1]};
}

Tensor Planner::Formed(const sdk::Node& node) {
  if (const void* bytes = constants_.Formed(node)) return Fixed(TENON_UINT8, {}, bytes);
  const Packer& packer = KernelFamily::Find(node)->packer;
  std::vector<Array> arrays(node.inputs.size());
  std::vector<Ref<const void>> sources(arrays.size());
  for (size_t i = 0; i < arrays.size(); ++i) {
    if ((packer.form_inputs >> i & 1) == 0 || node.inputs[i] == sdk::kNoValue) continue;
    const Tensor source = Dense(Input(node, i));
    arrays[i] = {source.type, source.shape()};
    sources[i] = Use<const void>(source);
  }
  const WeightForm form = packer.form(simd(), CallOf(node));
  Tensor formed = New(TENON_UINT8, {form.byte_count});
  AddStep([form, arrays, sources, to = Use<std::byte>(formed)](const Frame& frame) {
    std::vector<Array> inputs = arrays;
    for (size_t i = 0; i < inputs.size(); ++i) inputs[i].data = frame[sources[i]];
    std::fill_n(frame[to], form.byte_count, std::byte{0});
    form.run(inputs, frame[to], frame.pool);
  });
  return formed;
}

Tensor Planner::Pack(const Packing& packing, const Tensor& source) {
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
  if (!transform) return std::nullopt;
  const void* data = constants_.Packed(weight, transform->recipe);
  if (data == nullptr) return std::nullopt;
  return Fixed(TENON_FLOAT32, sdk::Layout::Dense(transform->shape).SelectRange(0, 1), data);
}

}  // namespace tenon::cpu
