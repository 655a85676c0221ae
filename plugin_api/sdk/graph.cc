#include "tenon/sdk/graph.h"

#include <algorithm>

namespace tenon::sdk {
namespace {

template <class T>
T Single(const Node& node, std::string_view attribute, T fallback) {
  const std::vector<T>* values = node.Find<T>(attribute);
  if (values == nullptr) return fallback;
  Require(values->size() == 1, "attribute '", attribute, "' must be a single value");
  return values->front();
}

Type TypeFromAbi(const tenon_type& abi) {
  Type type{abi.kind, abi.element_type, abi.rank != TENON_DYNAMIC};
  if (type.has_rank) {
    type.shape.assign(abi.dims, abi.dims + abi.rank);
    const std::span names(abi.dim_names, abi.rank);
    if (std::any_of(names.begin(), names.end(), [](const char* name) { return *name != '\0'; })) {
      type.dim_names.assign(names.begin(), names.end());
    }
  }
  if (abi.contained != nullptr)
    type.contained = std::make_shared<Type>(TypeFromAbi(*abi.contained));
  return type;
}

template <class T>
std::span<const T> ValuesOf(const tenon_attribute& attribute) {
  return {static_cast<const T*>(attribute.values), attribute.count};
}

template <class Owned, class Abi = Owned>
std::vector<Owned> CopyValues(const tenon_attribute& attribute) {
  const std::span<const Abi> values = ValuesOf<Abi>(attribute);
  return std::vector<Owned>(values.begin(), values.end());
}

Attribute AttributeFromAbi(const tenon_attribute& abi) {
  switch (abi.kind) {
    case TENON_ATTRIBUTE_INTS:
      return {abi.name, CopyValues<int64_t>(abi)};
    case TENON_ATTRIBUTE_FLOATS:
      return {abi.name, CopyValues<float>(abi)};
    case TENON_ATTRIBUTE_TENSORS:
      return {abi.name, CopyValues<Weight, const tenon_weight*>(abi)};
    case TENON_ATTRIBUTE_STRINGS: {
      std::vector<std::string> strings;
      for (const tenon_string& text : ValuesOf<tenon_string>(abi)) {
        strings.emplace_back(text.data, text.length);
      }
      return {abi.name, std::move(strings)};
    }
    default:  // A kind from a newer host.
      return {abi.name};
  }
}

}  // namespace

bool Type::Admits(Dims actual) const {
  return !has_rank || std::equal(shape.begin(), shape.end(), actual.begin(), actual.end(),
                                 [](int64_t known, int64_t dim) {
                                   return known == TENON_DYNAMIC || known == dim;
                                 });
}

std::string Type::Text() const {
  const std::string inner = contained ? contained->Text() : "?";
  if (kind == TENON_KIND_SEQUENCE) return StrCat("sequence<", inner, ">");
  if (kind == TENON_KIND_OPTIONAL) return StrCat("optional<", inner, ">");
  if (kind == TENON_KIND_MAP) return StrCat("map<", TypeName(element_type), ", ", inner, ">");
  if (!has_rank) return TypeName(element_type);
  std::vector<std::string> dims;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const bool named = axis < dim_names.size() && !dim_names[axis].empty();
    dims.push_back(shape[axis] != TENON_DYNAMIC ? StrCat(shape[axis])
                   : named                      ? dim_names[axis]
                                                : "?");
  }
  return StrCat(TypeName(element_type), "[", Join(dims), "]");
}

int64_t Node::Int(std::string_view attribute, int64_t fallback) const {
  return Single(*this, attribute, fallback);
}

float Node::Float(std::string_view attribute, float fallback) const {
  return Single(*this, attribute, fallback);
}

std::string Node::String(std::string_view attribute, std::string fallback) const {
  return Single(*this, attribute, std::move(fallback));
}

std::vector<int64_t> Node::Ints(std::string_view attribute, std::vector<int64_t> fallback) const {
  const std::vector<int64_t>* values = Find<int64_t>(attribute);
  if (values == nullptr) return fallback;
  return *values;
}

std::string Node::Text() const { return StrCat("node '", name, "' (", QualifiedOp(), ")"); }

Graph Graph::FromAbi(const tenon_graph& abi) {
  Graph graph{.inputs = {abi.inputs, abi.inputs + abi.input_count},
              .outputs = {abi.outputs, abi.outputs + abi.output_count}};
  graph.values.reserve(abi.values.count);
  for (size_t i = 0; i < abi.values.count; ++i) {
    const tenon_value& value = *TENON_AT(tenon_value, abi.values, i);
    graph.values.push_back({value.name, TypeFromAbi(*value.type), Weight(value.constant)});
  }
  graph.nodes.reserve(abi.nodes.count);
  for (size_t i = 0; i < abi.nodes.count; ++i) {
    const tenon_node& source = *TENON_AT(tenon_node, abi.nodes, i);
    Node node{source.name,
              source.domain,
              source.op_type,
              source.version,
              {source.inputs, source.inputs + source.input_count},
              {source.outputs, source.outputs + source.output_count}};
    for (size_t j = 0; j < source.attributes.count; ++j) {
      node.attributes.push_back(AttributeFromAbi(*TENON_AT(tenon_attribute, source.attributes, j)));
    }
    graph.nodes.push_back(std::move(node));
  }
  return graph;
}

}  // namespace tenon::sdk
