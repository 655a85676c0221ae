#include "tenon/sdk/planning/planner.h"

#include "tenon/sdk/planning/strided_copy.h"
#include "tenon/sdk/strings.h"

namespace tenon::sdk {

using Kind = BufferPlace::Kind;

Planner::Planner(const Stage& stage, std::span<const tenon_tensor> inputs,
                 const PinnedWeights& pinned, int64_t thread_count, bool widens)
    : stage_(stage),
      graph_(stage.graph()),
      pinned_(pinned),
      thread_count_(thread_count),
      values_(stage.Specialize(inputs)),
      tensors_(values_.size()) {
  for (size_t i = 0; i < graph_.inputs.size(); ++i) {
    const TensorInfo& info = Info(graph_.inputs[i]);
    Set(graph_.inputs[i], AddBuffer(info.type, Layout::Dense(info.shape), {Kind::kInput, i}));
  }
  model_types_.reserve(values_.size());
  for (TensorInfo& info : values_) {
    model_types_.push_back(info.type);
    if (widens && WideType(info.type) != info.type) Widen(info);
  }
}

void Planner::Widen(TensorInfo& info) {
  const bool has_halves = info.contents && ElementBits(info.type) == 16;
  const std::vector<double> doubles = has_halves ? info.Doubles() : std::vector<double>{};
  info = {WideType(info.type), info.shape};
  if (has_halves) info.SetBytes(std::vector<float>(doubles.begin(), doubles.end()).data());
}

void Planner::Begin(const Node& node) {
  node_ = &node;
  ++moment_;
}

Tensor Planner::Stored(ValueId value) {
  Tensor tensor = Raw(value);
  if (model_types_[value] == Info(value).type) return tensor;
  if (!widened_.contains(value)) widened_[value] = Cast(tensor, Info(value).type);
  return widened_[value];
}

Tensor Planner::Raw(ValueId value) {
  Tensor& tensor = tensors_[value];
  const TensorInfo& info = Info(value);
  if (tensor.buffer == kNoBuffer) {
    // No step produces a constant, the result of shape arithmetic, or an empty tensor.
    const Weight& weight = graph_.values[value].constant;
    tensor = info.contents       ? Literal(info)
             : info.count() == 0 ? New(info.type, info.shape)
                                 : Constant(weight);
  }
  if (ElementSize(tensor.type) == 0)
    tensor = Cast(tensor, info.type);  // No layout describes packed elements.
  return tensor;
}

std::optional<Tensor> Planner::GetOptional(ValueId value) {
  if (value == kNoValue) return std::nullopt;
  return Get(value);
}

void Planner::Set(ValueId value, Tensor tensor) {
  if (value != kNoValue) tensors_[value] = std::move(tensor);
}

Tensor Planner::AddBuffer(ElementType type, Layout layout, BufferPlace place) {
  place.byte_count = ByteCount(type, layout.shape);
  buffers_.push_back({place, {place.byte_count, moment_, moment_}});
  return {type, static_cast<BufferId>(buffers_.size() - 1), std::move(layout)};
}

Tensor Planner::New(ElementType type, const Shape& shape, Dims order) {
  ElementCount(shape);
  return AddBuffer(type, Layout::Dense(shape, order), {Kind::kArena});
}

Tensor Planner::New(ElementType type, const Shape& shape) {
  return New(type, shape, AllAxes(shape.size()));
}

Tensor Planner::NewVersion(const Tensor& old) {
  Tensor fresh = New(old.type, old.shape());
  const auto is_old = [&](ValueId input) {
    return input != kNoValue && tensors_[input].buffer == old.buffer;
  };
  const Buffer& buffer = buffers_[old.buffer];
  if (buffer.place.kind == Kind::kInput && old.type != TENON_STRING &&
      Info(graph_.inputs[buffer.place.position]).shape == old.shape() &&
      std::ranges::count_if(node_->inputs, is_old) == 1) {
    buffers_[fresh.buffer].replaces = old.buffer;
  }
  return fresh;
}

Tensor Planner::Constant(const Weight& weight) {
  if (weight.type() != TENON_STRING)
    return Fixed(weight.type(), Layout::Dense(weight.shape()), pinned_.Find(weight));
  TensorInfo info{TENON_STRING, weight.shape()};
  info.SetBytes(UnpackStrings(pinned_.Find(weight), info.count()).data());
  return Literal(info);
}

Tensor Planner::Fixed(ElementType type, Layout layout, const void* data) {
  return AddBuffer(type, std::move(layout), {Kind::kFixed, 0, data});
}

Tensor Planner::Literal(const TensorInfo& info) {
  const void* bytes =
      plan_.literals.emplace_back(info.contents.value_or(std::vector<std::byte>{})).data();
  return AddBuffer(info.type, Layout::Dense(info.shape), {Kind::kLiteral, 0, bytes});
}

Tensor Planner::Scalar(float value) {
  TensorInfo info{TENON_FLOAT32};
  info.SetBytes(&value);
  return Literal(info);
}

Tensor Planner::Scalar(double value, ElementType type) {
  TensorInfo info{type, {}, std::vector<std::byte>(ElementSize(type))};
  if (value == 0) return Literal(info);
  if (!Contains(kNumbers | SetOf(TENON_BOOL), type))
    return Cast(Scalar(static_cast<float>(value)), type);
  VisitNumber(type, [&]<class T>(T element) { info.SetBytes(&(element = Convert<T>(value))); });
  return Literal(info);
}

Tensor Planner::Dense(const Tensor& tensor, Dims order) {
  if (tensor.layout.IsDense(order)) {
    Layout layout = Layout::Dense(tensor.shape(), order);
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

Tensor Planner::Reshape(const Tensor& tensor, const Shape& shape) {
  if (std::optional<Layout> view = tensor.layout.Reshape(shape)) return tensor.With(*view);
  return Reshape(Dense(tensor), shape);
}

void Planner::Copy(const Tensor& from, const Tensor& to) {
  if (to.count() == 0) return;
  AddStep([copy = StridedCopy(from.layout.BroadcastTo(to.shape()), to.layout, ElementSize(to.type)),
           source = Use<const void>(from), target = Use<void>(to)](const Frame& frame) {
    copy.Run(frame[source], frame[target], frame.pool);
  });
}

void Planner::AddStep(std::function<void(const Frame&)> run) {
  plan_.steps.push_back({node_, std::move(run)});
}

void Planner::BindOutput(size_t index, ValueId value) {
  if (stage_.IsLate(value)) return plan_.outputs.push_back({});
  const Tensor tensor = Cast(Raw(value), model_types_[value]);
  const BufferPlace output{Kind::kOutput, index};
  plan_.outputs.push_back({tensor.type, tensor.shape()});
  Buffer& buffer = buffers_[tensor.buffer];
  // Where it can, the producer writes straight into the caller's memory.
  if (buffer.place.kind == Kind::kArena && tensor.layout.offset == 0 && tensor.layout.IsDense() &&
      buffer.life.byte_count == ByteCount(tensor.type, tensor.shape())) {
    buffer.place.kind = output.kind;
    buffer.place.position = index;
  } else {
    Copy(tensor, AddBuffer(tensor.type, Layout::Dense(tensor.shape()), output));
  }
}

Plan Planner::Finish() && {
  Begin(graph_.nodes.back());
  for (size_t i = 0; i < graph_.outputs.size(); ++i) BindOutput(i, graph_.outputs[i]);

  std::vector<BufferLife> lives;
  lives.reserve(buffers_.size());
  for (const Buffer& buffer : buffers_) {
    lives.push_back(buffer.place.kind == Kind::kArena ? buffer.life : BufferLife{});
  }
  constexpr size_t kCacheLine = 64;
  const MemoryPlan memory = PlanMemory(lives, kCacheLine);
  plan_.arena_size = memory.byte_count;
  for (size_t i = 0; i < buffers_.size(); ++i) {
    BufferPlace& place = plan_.places.emplace_back(buffers_[i].place);
    if (place.kind == Kind::kArena) place.position = memory.offsets[i];
    const BufferId old = buffers_[i].replaces;
    if (place.kind == Kind::kOutput && old != kNoBuffer &&
        buffers_[old].life.last <= buffers_[i].life.first &&
        plan_.outputs[place.position].shape ==
            Info(graph_.inputs[buffers_[old].place.position]).shape) {
      plan_.reusable[place.position] = buffers_[old].place.position;
    }
  }
  return std::move(plan_);
}

}  // namespace tenon::sdk
