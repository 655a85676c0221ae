#include "tests/conformance/host/lent_graph.h"

#include "core/model/exporting.h"

namespace tenon::conform {

LentGraph::LentGraph(Call& call, const CaseGraph& source, const sdk::Graph& graph,
                     std::deque<StrictWeight>& weights)
    : call_(call),
      arena_(call.arena()),
      source_(source),
      graph_(graph),
      weights_(weights),
      first_weight_(weights.size()) {
  const auto lend_value = [&](const sdk::Value& value) {
    return tenon_value{TENON_VALUE_SIZE, arena_.Text(value.name), Lend(value.type),
                       Lend(value.constant)};
  };
  const tenon_graph abi{
      .size = TENON_GRAPH_SIZE,
      .values = arena_.Structs(graph.values, lend_value),
      .nodes = arena_.Structs(graph.nodes, [&](const sdk::Node& node) { return Lend(node); }),
      .input_count = graph.inputs.size(),
      .inputs = arena_.Copy(graph.inputs),
      .output_count = graph.outputs.size(),
      .outputs = arena_.Copy(graph.outputs),
      .digest = [](const tenon_graph* self, tenon_context* context, tenon_digest* digest) {
        const LentGraph& lent = Arena::OwnerOf<LentGraph>(self);
        *digest = lent.source_.Digest(lent.graph_);
        return Call::From(context).MaybeFail();
      }};
  abi_ = arena_.Place(abi, this);
}

tenon_onnx_export LentGraph::ExportTable() {
  static constexpr auto kWithSource = [](tenon_context* context, const tenon_graph* graph,
                                         const auto& use) {
    Call& call = Call::From(context);
    call.ExpectDuring("claim or compile", "the ONNX export");
    if (const tenon_code code = call.MaybeFail()) return code;
    const auto read = [](const sdk::Weight& weight) {
      return core::Bytes{nullptr, StrictWeight::From(weight.abi()).bytes()};
    };
    return sdk::Guard(context, [&] {
      use(call, core::Exportable{sdk::Graph::FromAbi(*graph),
                                 Arena::OwnerOf<LentGraph>(graph).source_.header(), read});
    });
  };
  return {TENON_ONNX_EXPORT_SIZE,
          [](tenon_context* context, const tenon_graph* graph, tenon_onnx_form form,
             const tenon_onnx_model** model) {
            return kWithSource(context, graph, [&](Call& call, const core::Exportable& source) {
              const auto [bytes, weights] = core::Serialize(source, form);
              const auto* lent = static_cast<const char*>(call.Lend(bytes, 1, "an exported model"));
              *model = call.arena().Place(tenon_onnx_model{TENON_ONNX_MODEL_SIZE,
                                                           {lent, bytes.size()},
                                                           weights.size(),
                                                           call.arena().Copy(weights)});
            });
          },
          [](tenon_context* context, const tenon_graph* graph, const char* path) {
            return kWithSource(context, graph, [&](Call& /*call*/, const core::Exportable& source) {
              core::WriteFiles(source, path);
            });
          }};
}

LentGraph::~LentGraph() {
  for (size_t i = first_weight_; i < weights_.size(); ++i) weights_[i].LeaveGraph();
}

const tenon_weight* LentGraph::Lend(const sdk::Weight& weight) {
  if (!weight) return nullptr;
  return weights_.emplace_back(call_.rules(), source_.Read(weight), source_.Digest(weight)).abi();
}

const tenon_type* LentGraph::Lend(const sdk::Type& type) {
  std::vector<const char*> names(type.shape.size(), "");
  for (size_t axis = 0; axis < type.dim_names.size(); ++axis)
    names[axis] = arena_.Text(type.dim_names[axis]);
  return arena_.Place(tenon_type{TENON_TYPE_SIZE, type.kind, type.element_type,
                                 type.has_rank ? std::ssize(type.shape) : TENON_DYNAMIC,
                                 arena_.Copy(type.shape), arena_.Copy(names),
                                 type.contained ? Lend(*type.contained) : nullptr});
}

tenon_attribute LentGraph::Lend(const sdk::Attribute& attribute) {
  const auto lend = [&]<class T>(const std::vector<T>& values) -> std::pair<size_t, const void*> {
    if constexpr (std::is_same_v<T, std::string>) {
      std::vector<tenon_string> strings;
      strings.reserve(values.size());
      for (const std::string& text : values) strings.push_back({arena_.Text(text), text.size()});
      return {values.size(), arena_.Copy(strings)};
    } else if constexpr (std::is_same_v<T, sdk::Weight>) {
      std::vector<const tenon_weight*> handles;
      handles.reserve(values.size());
      for (const sdk::Weight& weight : values) handles.push_back(Lend(weight));
      return {values.size(), static_cast<const void*>(arena_.Copy(handles))};
    } else {
      return {values.size(), arena_.Copy(values)};
    }
  };
  const auto [count, values] = std::visit(lend, attribute.values);
  const auto kind =
      static_cast<tenon_attribute_kind>(TENON_ATTRIBUTE_INTS + attribute.values.index());
  return {TENON_ATTRIBUTE_SIZE, arena_.Text(attribute.name), kind, count, values};
}

tenon_node LentGraph::Lend(const sdk::Node& node) {
  return {TENON_NODE_SIZE,
          arena_.Text(node.name),
          arena_.Text(node.domain),
          arena_.Text(node.op_type),
          node.version,
          node.inputs.size(),
          arena_.Copy(node.inputs),
          node.outputs.size(),
          arena_.Copy(node.outputs),
          arena_.Structs(node.attributes,
                         [&](const sdk::Attribute& attribute) { return Lend(attribute); })};
}

}  // namespace tenon::conform
