#include "core/graph/abi_graph.h"

#include "core/graph/digest.h"
#include "core/graph/encoding.h"
#include "core/graph/weight.h"

namespace tenon::core {
namespace {

using Memory = std::pmr::memory_resource;

template <class Range, class Convert>
auto ConvertAll(const Range& range, Memory& memory, const Convert& convert) {
  using Item = decltype(convert(*range.begin()));
  Item* items = std::pmr::polymorphic_allocator<Item>(&memory).allocate(range.size());
  Item* next = items;
  for (const auto& source : range) *next++ = convert(source);
  return items;
}

template <class Range, class Convert>
tenon_array ArrayOf(const Range& range, Memory& memory, const Convert& convert) {
  const auto* items = ConvertAll(range, memory, convert);
  return {items, range.size(), sizeof(*items)};
}

template <class Number>
const void* ValuesToAbi(const std::vector<Number>& values, Memory& /*memory*/) {
  return values.data();
}

const void* ValuesToAbi(const std::vector<std::string>& values, Memory& memory) {
  return ConvertAll(values, memory, [](const std::string& text) {
    return tenon_string{text.c_str(), text.size()};
  });
}

const void* ValuesToAbi(const std::vector<sdk::Weight>& values, Memory& memory) {
  return static_cast<const void*>(
      ConvertAll(values, memory, [](const sdk::Weight& weight) { return weight.abi(); }));
}

tenon_node NodeToAbi(const sdk::Node& node, Memory& memory) {
  const auto convert = [&](const sdk::Attribute& attribute) {
    const auto kind =
        static_cast<tenon_attribute_kind>(TENON_ATTRIBUTE_INTS + attribute.values.index());
    return std::visit(
        [&](const auto& values) {
          return tenon_attribute{TENON_ATTRIBUTE_SIZE, attribute.name.c_str(), kind, values.size(),
                                 ValuesToAbi(values, memory)};
        },
        attribute.values);
  };
  return {TENON_NODE_SIZE,     node.name.c_str(),
          node.domain.c_str(), node.op_type.c_str(),
          node.version,        node.inputs.size(),
          node.inputs.data(),  node.outputs.size(),
          node.outputs.data(), ArrayOf(node.attributes, memory, convert)};
}

sdk::Type WithoutNames(sdk::Type type) {
  type.dim_names.clear();
  if (type.contained) type.contained = std::make_shared<sdk::Type>(WithoutNames(*type.contained));
  return type;
}

tenon_digest DigestOf(sdk::Graph graph, Context& context) {
  for (sdk::Value& value : graph.values) value = {"", WithoutNames(value.type), value.constant};
  for (sdk::Node& node : graph.nodes) node.name.clear();
  Encoder encoder([&](Encoder& out, const sdk::Weight& weight) {
    out.Put(Weight::From(weight).Digest(context));
  });
  encoder.Put(graph);
  return Sha256(encoder.bytes());
}

}  // namespace

const tenon_type* TypeToAbi(const sdk::Type& type, Memory& memory) {
  const char* const* names = ConvertAll(type.shape, memory, [&](const int64_t& dim) {
    const size_t axis = &dim - type.shape.data();
    return axis < type.dim_names.size() ? type.dim_names[axis].c_str() : "";
  });
  return std::pmr::polymorphic_allocator<>(&memory).new_object<tenon_type>(
      tenon_type{TENON_TYPE_SIZE, type.kind, type.element_type,
                 type.has_rank ? std::ssize(type.shape) : TENON_DYNAMIC, type.shape.data(), names,
                 type.contained ? TypeToAbi(*type.contained, memory) : nullptr});
}

AbiGraph::AbiGraph(const sdk::Graph& graph) : tenon_graph{TENON_GRAPH_SIZE}, graph_(graph) {
  values = ArrayOf(graph.values, memory_, [&](const sdk::Value& value) {
    return tenon_value{TENON_VALUE_SIZE, value.name.c_str(), TypeToAbi(value.type, memory_),
                       value.constant.abi()};
  });
  nodes = ArrayOf(graph.nodes, memory_,
                  [&](const sdk::Node& node) { return NodeToAbi(node, memory_); });
  input_count = graph.inputs.size();
  inputs = graph.inputs.data();
  output_count = graph.outputs.size();
  outputs = graph.outputs.data();
  digest = [](const tenon_graph* self, tenon_context* context, tenon_digest* result) noexcept {
    return sdk::Guard(context, [&] {
      *result = DigestOf(static_cast<const AbiGraph*>(self)->graph_, Context::From(context));
    });
  };
}

}  // namespace tenon::core
