#include "core/model/onnx/writing.h"

#include <algorithm>
#include <map>

#include "onnx/defs/schema.h"

namespace tenon::core {
namespace {

using onnx::AttributeProto;

void WriteValue(const sdk::Value& value, onnx::ValueInfoProto& proto) {
  proto.set_name(value.name);
  const sdk::Type& type = value.type;
  if (type.kind == TENON_KIND_UNKNOWN) return;
  if (type.kind != TENON_KIND_TENSOR) {
    sdk::Fail(TENON_UNSUPPORTED, "'", value.name, "' is ", type.Text(),
              ", and only tensors can be exported");
  }
  onnx::TypeProto::Tensor& tensor = *proto.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(type.element_type);
  if (!type.has_rank) return;
  onnx::TensorShapeProto& shape = *tensor.mutable_shape();
  for (size_t axis = 0; axis < type.shape.size(); ++axis) {
    onnx::TensorShapeProto::Dimension& dim = *shape.add_dim();
    if (type.shape[axis] != TENON_DYNAMIC) {
      dim.set_dim_value(type.shape[axis]);
    } else if (axis < type.dim_names.size() && !type.dim_names[axis].empty()) {
      dim.set_dim_param(type.dim_names[axis]);
    }
  }
}

void WriteWeight(const sdk::Weight& weight, sdk::ValueId value, const PlaceWeight& place,
                 onnx::TensorProto& proto) {
  if (weight.type() == TENON_STRING)
    sdk::Fail(TENON_UNSUPPORTED, "a string tensor cannot be exported");
  proto.set_data_type(weight.type());
  for (const int64_t size : weight.shape()) proto.add_dims(size);
  WeightPlace where = place(weight, value);
  if (where.location.empty()) return proto.set_raw_data(std::move(where.bytes));
  proto.set_data_location(onnx::TensorProto::EXTERNAL);
  for (const auto& [key, text] : {std::pair{"location", where.location},
                                  {"offset", std::to_string(where.offset)},
                                  {"length", std::to_string(weight.byte_count())}}) {
    onnx::StringStringEntryProto& entry = *proto.add_external_data();
    entry.set_key(key);
    entry.set_value(text);
  }
}

// A graph has every attribute as a list, and only the operator's schema knows which are not.
bool IsSingle(const sdk::Node& node, const sdk::Attribute& attribute) {
  if (std::visit([](const auto& values) { return values.size(); }, attribute.values) != 1)
    return false;
  const onnx::OpSchema* schema =
      onnx::OpSchemaRegistry::Schema(node.op_type, static_cast<int>(node.version), node.domain);
  if (schema == nullptr || !schema->attributes().contains(attribute.name)) return true;
  const AttributeProto::AttributeType type = schema->attributes().at(attribute.name).type;
  return type == AttributeProto::INT || type == AttributeProto::FLOAT ||
         type == AttributeProto::STRING || type == AttributeProto::TENSOR;
}

void WriteAttribute(const sdk::Attribute& attribute, bool is_single, const PlaceWeight& place,
                    AttributeProto& proto) {
  proto.set_name(attribute.name);
  if (const auto* ints = std::get_if<std::vector<int64_t>>(&attribute.values)) {
    proto.set_type(is_single ? AttributeProto::INT : AttributeProto::INTS);
    is_single ? proto.set_i(ints->front())
              : proto.mutable_ints()->Assign(ints->begin(), ints->end());
  } else if (const auto* floats = std::get_if<std::vector<float>>(&attribute.values)) {
    proto.set_type(is_single ? AttributeProto::FLOAT : AttributeProto::FLOATS);
    is_single ? proto.set_f(floats->front())
              : proto.mutable_floats()->Assign(floats->begin(), floats->end());
  } else if (const auto* texts = std::get_if<std::vector<std::string>>(&attribute.values)) {
    proto.set_type(is_single ? AttributeProto::STRING : AttributeProto::STRINGS);
    is_single ? proto.set_s(texts->front())
              : proto.mutable_strings()->Assign(texts->begin(), texts->end());
  } else {
    proto.set_type(is_single ? AttributeProto::TENSOR : AttributeProto::TENSORS);
    for (const sdk::Weight& weight : std::get<std::vector<sdk::Weight>>(attribute.values)) {
      WriteWeight(weight, sdk::kNoValue, place,
                  is_single ? *proto.mutable_t() : *proto.add_tensors());
    }
  }
}

void WriteNode(const sdk::Graph& graph, const sdk::Node& node, const PlaceWeight& place,
               onnx::NodeProto& proto) {
  const auto name_of = [&](sdk::ValueId id) {
    return id != sdk::kNoValue ? graph.values[id].name : "";
  };
  proto.set_name(node.name);
  proto.set_op_type(node.op_type);
  if (!node.domain.empty()) proto.set_domain(node.domain);
  for (const sdk::ValueId id : node.inputs) proto.add_input(name_of(id));
  for (const sdk::ValueId id : node.outputs) proto.add_output(name_of(id));
  for (const sdk::Attribute& attribute : node.attributes)
    WriteAttribute(attribute, IsSingle(node, attribute), place, *proto.add_attribute());
}

}  // namespace

std::string WriteGraph(const sdk::Graph& graph, std::string_view header, const PlaceWeight& place) {
  onnx::ModelProto model;
  sdk::Require(model.ParseFromString(header), "the model's header is damaged");
  if (header.empty()) {
    model.set_ir_version(onnx::IR_VERSION);
    std::map<std::string, int64_t> versions{{"", 1}};
    for (const sdk::Node& node : graph.nodes)
      versions[node.domain] = std::max(versions[node.domain], node.version);
    for (const auto& [domain, version] : versions) {
      onnx::OperatorSetIdProto& opset = *model.add_opset_import();
      opset.set_domain(domain);
      opset.set_version(version);
    }
  }
  // Before that version, every initializer had to be an input too.
  model.set_ir_version(std::max<int64_t>(model.ir_version(), onnx::IR_VERSION_2019_1_22));
  onnx::GraphProto& proto = *model.mutable_graph();
  std::vector<bool> is_declared(graph.values.size());
  for (const auto& [ids, list] : {std::pair{&graph.inputs, proto.mutable_input()},
                                  {&graph.outputs, proto.mutable_output()}}) {
    for (const sdk::ValueId id : *ids) {
      WriteValue(graph.values[id], *list->Add());
      is_declared[id] = true;
    }
  }
  for (sdk::ValueId id = 0; id < std::ssize(graph.values); ++id) {
    const sdk::Value& value = graph.values[id];
    if (value.constant) {
      onnx::TensorProto& tensor = *proto.add_initializer();
      tensor.set_name(value.name);
      WriteWeight(value.constant, id, place, tensor);
    } else if (!is_declared[id] && value.type.kind != TENON_KIND_UNKNOWN) {
      WriteValue(value, *proto.add_value_info());
    }
  }
  for (const sdk::Node& node : graph.nodes) WriteNode(graph, node, place, *proto.add_node());
  if (const size_t size = model.ByteSizeLong(); size > INT_MAX)
    sdk::Fail(TENON_UNSUPPORTED, size, " bytes do not fit one ONNX file");
  return model.SerializeAsString();
}

}  // namespace tenon::core
