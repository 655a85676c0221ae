#include "plugins/cpu/planner.h"

#include "plugins/cpu/kernel.h"

namespace tenon::cpu {

using Kind = BufferPlace::Kind;

Planner::Planner(const Machine& machine, const Constants& constants, const sdk::Stage& stage,
                 std::span<const sdk::TensorInfo> values)
    : machine_(machine),
      constants_(constants),
      graph_(stage.graph()),
      values_(values),
      tensors_(values.size()) {
  for (size_t i = 0; i < graph_.inputs.size(); ++i) {
    const sdk::TensorInfo& info = Info(graph_.inputs[i]);
    Set(graph_.inputs[i], AddBuffer(info.type, sdk::Layout::Dense(info.shape), {Kind::kInput, i}));
  }
}

void Planner::Begin(const sdk::Node& node) {
  node_ = &node;
  ++moment_;
}

Tensor Planner::Get(sdk::ValueId value) {
  Tensor& tensor = tensors_[value];
  if (tensor.buffer != kNoBuffer) return tensor;
  // No step produces a constant, the result of shape arithmetic, or an empty tensor.
  const sdk::TensorInfo& info = Info(value);
  const sdk::Weight& weight = graph_.values[value].constant;
  tensor = info.contents       ? Literal(info)
           : info.count() == 0 ? New(info.type, info.shape)
                               : Constant(weight);
  return tensor;
}

std::optional<Tensor> Planner::GetOptional(sdk::ValueId value) {
  if (value == sdk::kNoValue) return std::nullopt;
  return Get(value);
}

void Planner::Set(sdk::ValueId value, Tensor tensor) {
  if (value != sdk::kNoValue) tensors_[value] = std::move(tensor);
}

Tensor Planner::AddBuffer(sdk::ElementType type, sdk::Layout layout, BufferPlace place) {
  buffers_.push_back({place, {sdk::ByteCount(type, layout.shape), moment_, moment_}});
  return {type, static_cast<BufferId>(buffers_.size() - 1), std::move(layout)};
}

Tensor Planner::New(sdk::ElementType type, const sdk::Shape& shape, sdk::Dims order) {
  sdk::ElementCount(shape);
  return AddBuffer(type, sdk::Layout::Dense(shape, order), {Kind::kArena});
}

Tensor Planner::New(sdk::ElementType type, const sdk::Shape& shape) {
  return New(type, shape, sdk::AllAxes(shape.size()));
}

Tensor Planner::Constant(const sdk::Weight& weight) {
  return AddBuffer(weight.type(), sdk::Layout::Dense(weight.shape()),
                   {Kind::kFixed, 0, constants_.Pinned(weight)});
}

Tensor Planner::Literal(const sdk::TensorInfo& info) {
  const void* bytes =
      plan_.literals.emplace_back(info.contents.value_or(std::vector<std::byte>{})).data();
  return AddBuffer(info.type, sdk::Layout::Dense(info.shape), {Kind::kFixed, 0, bytes});
}

Tensor Planner::Scalar(float value) {
  sdk::TensorInfo info{TENON_FLOAT32};
  info.SetBytes(&value);
  return Literal(info);
}

Tensor Planner::Dense(const Tensor& tensor, sdk::Dims order) {
  if (tensor.layout.IsDense(order)) {
    sdk::Layout layout = sdk::Layout::Dense(tensor.shape(), order);
    layout.offset = tensor.layout.offset;
    return tensor.With(std::move(layout));
  }
  for (const auto& [source, copy] : buffers_[tensor.buffer].dense_copies) {
    if (source == tensor.layout && copy.layout.IsDense(order)) return Dense(copy, order);
  }
  Tensor copy = New(tensor.type, tensor.shape(), order);
  Copy(tensor, copy);
  // Only the latest few are remembered, so that planning stays linear.
  auto& copies = buffers_[tensor.buffer].dense_copies;
  if (copies.size() == 4) copies.erase(copies.begin());
  copies.emplace_back(tensor.layout, copy);
  return copy;
}

Tensor Planner::Reshape(const Tensor& tensor, const sdk::Shape& shape) {
  if (std::optional<sdk::Layout> view = tensor.layout.Reshape(shape)) return tensor.With(*view);
  return Reshape(Dense(tensor), shape);
}

Tensor Planner::Packed(const sdk::Node& node) {
  const auto pack = FindKernel(node)->pack;
  const sdk::ValueId value = node.inputs[kPackedInput];
  if (const sdk::Weight& weight = graph_.values[value].constant) {
    const Packing packing = pack(simd(), node, sdk::Layout::Dense(weight.shape()));
    return AddBuffer(TENON_FLOAT32, packing.batch(),
                     {Kind::kFixed, 0, constants_.Packed(weight, packing.recipe())});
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
  const sdk::Weight& weight = graph_.values[node.inputs[kPackedInput]].constant;
  const auto transform = weight ? FindKernel(node)->transform(simd(), graph_, node) : std::nullopt;
  const void* data = transform ? constants_.Packed(weight, transform->recipe) : nullptr;
  if (data == nullptr) return std::nullopt;
  return AddBuffer(TENON_FLOAT32, {}, {Kind::kFixed, 0, data});
}

void Planner::Copy(const Tensor& from, const Tensor& to) {
  if (to.count() == 0) return;
  AddStep([copy = StridedCopy(from.layout.BroadcastTo(to.shape()), to.layout,
                              sdk::ElementSize(to.type)),
           source = Use<const void>(from), target = Use<void>(to)](const Frame& frame) {
    copy.Run(frame[source], frame[target], frame.pool);
  });
}

void Planner::AddStep(std::function<void(const Frame&)> run) {
  plan_.steps.push_back({node_, std::move(run)});
}

void Planner::BindOutput(size_t index, sdk::ValueId value) {
  const Tensor tensor = Get(value);
  const BufferPlace output{Kind::kOutput, index};
  plan_.outputs.push_back({tensor.type, tensor.shape()});
  Buffer& buffer = buffers_[tensor.buffer];
  // Where it can, the producer writes straight into the caller's memory.
  if (buffer.place.kind == Kind::kArena && tensor.layout.offset == 0 && tensor.layout.IsDense() &&
      buffer.life.byte_count == sdk::ByteCount(tensor.type, tensor.shape())) {
    buffer.place = output;
  } else {
    Copy(tensor, AddBuffer(tensor.type, sdk::Layout::Dense(tensor.shape()), output));
  }
}

Plan Planner::Finish() && {
  Begin(graph_.nodes.back());
  for (size_t i = 0; i < graph_.outputs.size(); ++i) BindOutput(i, graph_.outputs[i]);

  std::vector<sdk::BufferLife> lives;
  lives.reserve(buffers_.size());
  for (const Buffer& buffer : buffers_) {
    lives.push_back(buffer.place.kind == Kind::kArena ? buffer.life : sdk::BufferLife{});
  }
  constexpr size_t kCacheLine = 64;
  const sdk::MemoryPlan memory = sdk::PlanMemory(lives, kCacheLine);
  plan_.arena_size = memory.byte_count;
  for (size_t i = 0; i < buffers_.size(); ++i) {
    BufferPlace& place = plan_.places.emplace_back(buffers_[i].place);
    if (place.kind == Kind::kArena) place.position = memory.offsets[i];
  }
  return std::move(plan_);
}

}  // namespace tenon::cpu
