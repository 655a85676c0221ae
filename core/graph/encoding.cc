#include "core/graph/encoding.h"

#include <algorithm>

namespace tenon::core {

void Encoder::Put(std::string_view text) { PutAligned(text, 1); }

void Encoder::PutAligned(std::string_view content, size_t alignment) {
  Put(content.size());
  bytes_.append(-bytes_.size() % alignment, '\0').append(content);
}

void Encoder::Put(const sdk::Weight& weight) {
  Put(static_cast<bool>(weight));
  if (weight) put_weight_(*this, weight);
}

void Encoder::Put(const sdk::Type& type) {
  Put(type.kind);
  Put(type.element_type);
  Put(type.has_rank);
  Put(type.shape);
  Put(type.dim_names);
  Put(type.contained != nullptr);
  if (type.contained) Put(*type.contained);
}

void Encoder::Put(const sdk::Attribute& attribute) {
  Put(attribute.name);
  Put(attribute.values.index());
  std::visit([this](const auto& values) { Put(values); }, attribute.values);
}

void Encoder::Put(const sdk::Value& value) {
  Put(value.name);
  Put(value.type);
  Put(value.constant);
}

void Encoder::PutOperation(const sdk::Node& node) {
  Put(node.domain);
  Put(node.op_type);
  Put(node.version);
  Put(node.inputs);
  Put(node.attributes);
  Put(node.outputs.size());
}

void Encoder::Put(const sdk::Node& node) {
  Put(node.name);
  PutOperation(node);
  for (const sdk::ValueId output : node.outputs) Put(output);
}

void Encoder::Put(const sdk::Graph& graph) {
  Put(graph.values);
  Put(graph.nodes);
  Put(graph.inputs);
  Put(graph.outputs);
}

std::string_view Decoder::Take(size_t size) {
  if (size > bytes_.size() - position_) sdk::Fail(TENON_FAILED, "a stored graph ends too early");
  position_ += size;
  return bytes_.substr(position_ - size, size);
}

size_t Decoder::NextCount() {
  const auto count = Next<size_t>();
  Take(count);
  position_ -= count;
  return count;
}

std::string_view Decoder::NextAligned(size_t alignment) {
  const auto size = Next<size_t>();
  Take(-position_ % alignment);
  return Take(size);
}

void Decoder::Get(std::string& text) { text = NextAligned(1); }

void Decoder::Get(sdk::Weight& weight) {
  if (Next<bool>()) weight = get_weight_(*this);
}

void Decoder::Get(sdk::Type& type) {
  Get(type.kind);
  Get(type.element_type);
  Get(type.has_rank);
  Get(type.shape);
  Get(type.dim_names);
  if (Next<bool>()) type.contained = std::make_shared<sdk::Type>(Next<sdk::Type>());
}

void Decoder::Get(sdk::Attribute& attribute) {
  Get(attribute.name);
  const auto kind = Next<size_t>();
  if (kind == 1) attribute.values.emplace<1>();
  if (kind == 2) attribute.values.emplace<2>();
  if (kind == 3) attribute.values.emplace<3>();
  std::visit([this](auto& values) { Get(values); }, attribute.values);
}

void Decoder::Get(sdk::Value& value) {
  Get(value.name);
  Get(value.type);
  Get(value.constant);
}

void Decoder::Get(sdk::Node& node) {
  Get(node.name);
  Get(node.domain);
  Get(node.op_type);
  Get(node.version);
  Get(node.inputs);
  Get(node.attributes);
  Get(node.outputs);
}

void Decoder::Get(sdk::Graph& graph) {
  Get(graph.values);
  Get(graph.nodes);
  Get(graph.inputs);
  Get(graph.outputs);
}

}  // namespace tenon::core
