#include "core/model/onnx/conversion.h"

#include <algorithm>
#include <unordered_map>

#include "core/model/onnx/ordering.h"

namespace tenon::core {
namespace {

using onnx::AttributeProto;

sdk::Type ConvertType(const onnx::TypeProto& proto) {
  const auto holding = [](tenon_type_kind kind, const onnx::TypeProto& inner,
                          sdk::ElementType key = 0) {
    return sdk::Type{.kind = kind,
                     .element_type = key,
                     .contained = std::make_shared<sdk::Type>(ConvertType(inner))};
  };
  if (proto.has_sequence_type())
    return holding(TENON_KIND_SEQUENCE, proto.sequence_type().elem_type());
  if (proto.has_optional_type())
    return holding(TENON_KIND_OPTIONAL, proto.optional_type().elem_type());
  if (proto.has_map_type()) {
    return holding(TENON_KIND_MAP, proto.map_type().value_type(), proto.map_type().key_type());
  }
  if (!proto.has_tensor_type()) return {};
  const onnx::TypeProto::Tensor& tensor = proto.tensor_type();
  sdk::Type type{TENON_KIND_TENSOR, tensor.elem_type(), tensor.has_shape()};
  for (const onnx::TensorShapeProto::Dimension& dim : tensor.shape().dim()) {
    // Some exporters write -1 for a dynamic dimension, and inference makes up names.
    type.shape.push_back(dim.has_dim_value() && dim.dim_value() >= 0 ? dim.dim_value()
                                                                     : TENON_DYNAMIC);
    type.dim_names.push_back(dim.dim_param().starts_with("unk__") ? "" : dim.dim_param());
  }
  if (std::ranges::all_of(type.dim_names, &std::string::empty)) type.dim_names.clear();
  return type;
}

template <class T, class List>
std::vector<T> ListOf(const List& list) {
  return {list.begin(), list.end()};
}

std::string HeaderOf(const onnx::ModelProto& model) {
  onnx::ModelProto header;
  header.set_ir_version(model.ir_version());
  header.set_producer_name(model.producer_name());
  header.set_producer_version(model.producer_version());
  header.set_domain(model.domain());
  header.set_model_version(model.model_version());
  header.set_doc_string(model.doc_string());
  *header.mutable_opset_import() = model.opset_import();
  *header.mutable_metadata_props() = model.metadata_props();
  header.mutable_graph()->set_name(model.graph().name().empty() ? "graph" : model.graph().name());
  *header.mutable_graph()->mutable_metadata_props() = model.graph().metadata_props();
  return header.SerializeAsString();
}

// Before opset 7 these differ only in saying at which axis their second operand starts.
void UpgradeOldNode(sdk::Graph& graph, sdk::Node& node) {
  constexpr std::string_view kUpgraded[] = {"Add",     "And",   "BatchNormalization",
                                            "Div",     "Equal", "Gemm",
                                            "Greater", "Less",  "Mul",
                                            "Or",      "Pow",   "PRelu",
                                            "Sub",     "Xor"};
  if (node.version >= 7 || !node.domain.empty() || std::ranges::count(kUpgraded, node.op_type) == 0)
    return;
  const sdk::Type& whole = graph.values[node.inputs[0]].type;
  const sdk::Value part = graph.values[node.inputs[1]];
  const int64_t axis = node.Int("axis", node.Is("PRelu") && part.type.shape.size() == 1 ? 1 : -1);
  if (axis >= 0 && !(whole.has_rank && part.type.has_rank)) return;
  node.version = 7;
  sdk::Shape shape = part.type.shape;
  sdk::Axes added;
  while (axis >= 0 && axis + shape.size() < whole.shape.size()) {
    added.push_back(std::ssize(shape));
    shape.push_back(1);
  }
  if (added.empty()) return;
  const auto aligned = static_cast<sdk::ValueId>(graph.values.size());
  graph.values.push_back(
      {sdk::StrCat(part.name, "#", aligned), sdk::Type::Tensor(part.type.element_type, shape)});
  graph.nodes.push_back({node.name,
                         "",
                         "Unsqueeze",
                         1,
                         {std::exchange(node.inputs[1], aligned)},
                         {aligned},
                         {{"axes", added}}});
}

class Converter {
 public:
  // `bodies` gets the graphs that are nested in this one.
  Converter(const onnx::GraphProto& graph, const std::map<OperatorId, ResolvedOperator>& operators,
            const TensorTable& tensors, std::vector<sdk::Graph>& bodies)
      : graph_(graph), operators_(operators), tensors_(tensors), bodies_(bodies) {
    for (const auto* list : {&graph.value_info(), &graph.output(), &graph.input()}) {
      for (const onnx::ValueInfoProto& value : *list) {
        if (value.has_type()) types_[value.name()] = &value.type();
      }
    }
  }

  // `captures` become the last inputs.
  Model Convert(std::span<const sdk::Value> captures = {}) && {
    std::vector<sdk::ValueId> outer;
    for (const sdk::Value& value : captures)
      model_.graph.values[outer.emplace_back(Define(value.name))].type = value.type;
    AddInputsAndInitializers();
    model_.graph.inputs.insert(model_.graph.inputs.end(), outer.begin(), outer.end());
    for (const onnx::NodeProto& node : graph_.node()) AddNode(node);
    for (const onnx::ValueInfoProto& output : graph_.output()) {
      const sdk::ValueId id = ids_.at(output.name());
      model_.graph.outputs.push_back(id);
      model_.outputs.push_back({output.name(), model_.graph.values[id].type});
    }
    return std::move(model_);
  }

 private:
  sdk::ValueId Define(const std::string& name, sdk::Weight constant = {}) {
    if (name.empty()) return sdk::kNoValue;
    sdk::Type type;
    if (constant) {
      type = sdk::Type::Tensor(constant.type(), constant.shape());
    } else if (const auto found = types_.find(name); found != types_.end()) {
      type = ConvertType(*found->second);
    }
    model_.graph.values.push_back({name, std::move(type), std::move(constant)});
    return ids_[name] = static_cast<sdk::ValueId>(model_.graph.values.size() - 1);
  }

  void AddInputsAndInitializers() {
    std::unordered_map<std::string_view, sdk::Weight> initializers;
    for (const onnx::TensorProto& tensor : graph_.initializer())
      initializers[tensor.name()] = tensors_.WeightOf(tensor);
    for (const onnx::ValueInfoProto& input : graph_.input()) {
      if (input.name().empty()) sdk::Fail(TENON_INVALID_MODEL, "an input has no name");
      const auto initializer = initializers.extract(input.name());
      model_.graph.inputs.push_back(Define(input.name()));
      model_.defaults.push_back(initializer ? initializer.mapped() : sdk::Weight());
    }
    for (const onnx::TensorProto& tensor : graph_.initializer()) {
      if (const auto initializer = initializers.extract(tensor.name()))
        Define(tensor.name(), initializer.mapped());
    }
  }

  void AddNode(const onnx::NodeProto& proto) {
    if (proto.op_type() == "Constant" && proto.domain().empty() && proto.output_size() == 1) {
      Define(proto.output(0), ConstantOf(proto));
      return;
    }
    sdk::Node node{NodeName(proto), proto.domain(), proto.op_type(),
                   operators_.at({proto.domain(), proto.op_type()}).version};
    for (const std::string& input : proto.input())
      node.inputs.push_back(input.empty() ? sdk::kNoValue : ids_.at(input));
    if (std::ranges::any_of(proto.attribute(), &AttributeProto::has_g)) AddBodies(proto, node);
    for (const std::string& output : proto.output()) node.outputs.push_back(Define(output));
    for (const AttributeProto& attribute : proto.attribute()) {
      // The output's type says what Optional's attribute does.
      if (!attribute.has_g() && !attribute.has_tp())
        node.attributes.push_back(ConvertAttribute(proto, attribute));
    }
    UpgradeOldNode(model_.graph, node);
    model_.graph.nodes.push_back(std::move(node));
  }

  // In the order of their attributes' names.
  void AddBodies(const onnx::NodeProto& proto, sdk::Node& node) {
    std::vector<sdk::Value> captures;
    for (const std::string& name : CapturesOf(proto))
      captures.push_back(model_.graph.values[node.inputs.emplace_back(ids_.at(name))]);
    std::map<std::string_view, const onnx::GraphProto*> graphs;
    for (const AttributeProto& attribute : proto.attribute()) {
      if (attribute.has_g()) graphs[attribute.name()] = &attribute.g();
    }
    std::vector<int64_t> indices;
    for (const auto& [name, graph] : graphs) {
      bodies_.push_back(Converter(*graph, operators_, tensors_, bodies_).Convert(captures).graph);
      indices.push_back(std::ssize(bodies_) - 1);
    }
    node.attributes = {{kBodiesAttribute, indices},
                       {kCapturesAttribute, std::vector<int64_t>{std::ssize(captures)}}};
  }

  sdk::Attribute ConvertAttribute(const onnx::NodeProto& node, const AttributeProto& proto) const {
    const std::string& name = proto.name();
    switch (proto.type()) {
      case AttributeProto::INT:
        return {name, std::vector<int64_t>{proto.i()}};
      case AttributeProto::INTS:
        return {name, ListOf<int64_t>(proto.ints())};
      case AttributeProto::FLOAT:
        return {name, std::vector{proto.f()}};
      case AttributeProto::FLOATS:
        return {name, ListOf<float>(proto.floats())};
      case AttributeProto::STRING:
        return {name, std::vector{proto.s()}};
      case AttributeProto::STRINGS:
        return {name, ListOf<std::string>(proto.strings())};
      case AttributeProto::TENSOR:
        return {name, std::vector{tensors_.WeightOf(proto.t())}};
      case AttributeProto::TENSORS: {
        std::vector<sdk::Weight> weights;
        for (const onnx::TensorProto& tensor : proto.tensors())
          weights.push_back(tensors_.WeightOf(tensor));
        return {name, std::move(weights)};
      }
      default:
        sdk::Fail(TENON_UNSUPPORTED, NodeText(node), ": attribute '", name, "' is of type ",
                  AttributeProto::AttributeType_Name(proto.type()), ", which is not supported");
    }
  }

  sdk::Weight ConstantOf(const onnx::NodeProto& node) const {
    if (node.attribute_size() != 1)
      sdk::Fail(TENON_INVALID_MODEL, NodeText(node), " must have one attribute");
    const AttributeProto& attribute = node.attribute(0);
    if (attribute.has_t()) return tensors_.WeightOf(attribute.t());

    const sdk::Attribute value = ConvertAttribute(node, attribute);
    onnx::TensorProto tensor;
    tensor.set_name(node.output(0));
    tensor.set_data_type(onnx::TensorProto::STRING);
    if (const auto* ints = std::get_if<std::vector<int64_t>>(&value.values)) {
      tensor.set_data_type(onnx::TensorProto::INT64);
      tensor.mutable_int64_data()->Assign(ints->begin(), ints->end());
    } else if (const auto* floats = std::get_if<std::vector<float>>(&value.values)) {
      tensor.set_data_type(onnx::TensorProto::FLOAT);
      tensor.mutable_float_data()->Assign(floats->begin(), floats->end());
    }
    if (const auto* texts = std::get_if<std::vector<std::string>>(&value.values))
      tensor.mutable_string_data()->Assign(texts->begin(), texts->end());
    if (attribute.name().ends_with('s')) {
      tensor.add_dims(tensor.int64_data_size() + tensor.float_data_size() +
                      tensor.string_data_size());
    }
    return tensors_.WeightOf(tensor);
  }

  const onnx::GraphProto& graph_;
  const std::map<OperatorId, ResolvedOperator>& operators_;
  const TensorTable& tensors_;
  std::vector<sdk::Graph>& bodies_;
  std::unordered_map<std::string_view, const onnx::TypeProto*> types_;
  std::unordered_map<std::string_view, sdk::ValueId> ids_;
  Model model_;
};

}  // namespace

Model ConvertModel(const onnx::ModelProto& proto,
                   const std::map<OperatorId, ResolvedOperator>& operators,
                   const TensorTable& tensors) {
  std::vector<sdk::Graph> bodies;
  Model model = Converter(proto.graph(), operators, tensors, bodies).Convert();
  model.bodies = std::move(bodies);
  model.header = HeaderOf(proto);
  for (const auto& [id, resolved] : operators) {
    if (resolved.has_body) model.functions.push_back(id);
  }
  return model;
}

}  // namespace tenon::core
