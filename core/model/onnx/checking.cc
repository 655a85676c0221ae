#include "core/model/onnx/checking.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "core/model/onnx/ordering.h"
#include "core/model/onnx/result_types.h"
#include "onnx/checker.h"
#include "onnx/defs/schema.h"
#include "onnx/inliner/inliner.h"
#include "onnx/shape_inference/implementation.h"

namespace tenon::core {
namespace {

using Opsets = std::unordered_map<std::string, int>;

// The default domain has two spellings.
void NormalizeDomains(onnx::ModelProto& model) {
  for (onnx::OperatorSetIdProto& opset : *model.mutable_opset_import()) {
    if (opset.domain() == "ai.onnx") opset.clear_domain();
  }
  ForEachNode(*model.mutable_graph()->mutable_node(), [](onnx::NodeProto& node) {
    if (node.domain() == "ai.onnx") node.clear_domain();
  });
}

Opsets CheckedOpsets(onnx::ModelProto& model) {
  if (model.ir_version() > onnx::IR_VERSION) {
    sdk::Fail(TENON_UNSUPPORTED, "it has IR version ", model.ir_version(),
              ", but the newest that Tenon reads is ", static_cast<int>(onnx::IR_VERSION));
  }
  const auto& known = onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map();
  std::set<std::string> used;
  ForEachNode(*model.mutable_graph()->mutable_node(),
              [&](const onnx::NodeProto& node) { used.insert(node.domain()); });
  Opsets opsets;
  for (const onnx::OperatorSetIdProto& opset : model.opset_import()) {
    const auto range = known.find(opset.domain());
    if (range != known.end() && used.contains(opset.domain()) &&
        opset.version() > range->second.second) {
      sdk::Fail(TENON_UNSUPPORTED, "it uses opset ", opset.version(), " of ",
                opset.domain().empty() ? "ai.onnx" : opset.domain(),
                ", but the newest that Tenon knows is ", range->second.second);
    }
    opsets[opset.domain()] = static_cast<int>(std::clamp<int64_t>(opset.version(), 0, INT_MAX));
  }
  return opsets;
}

// Before IR 4, every initializer had to be listed as an input too, and was constant all the same.
void UpgradeOldInputs(onnx::ModelProto& model) {
  constexpr int kFirstWithDefaults = 4;
  if (model.ir_version() >= kFirstWithDefaults) return;
  model.set_ir_version(kFirstWithDefaults);
  std::set<std::string_view> constants;
  for (const onnx::TensorProto& tensor : model.graph().initializer())
    constants.insert(tensor.name());
  google::protobuf::erase_if(
      *model.mutable_graph()->mutable_input(),
      [&](const onnx::ValueInfoProto& input) { return constants.contains(input.name()); });
}

// onnx binds a function's body to the attributes that the call spells out, and to no defaults.
void AddDefault(onnx::NodeProto& node, const onnx::AttributeProto& attribute) {
  const auto is_named = [&](const onnx::AttributeProto& given) {
    return given.name() == attribute.name();
  };
  if (attribute.has_type() && std::ranges::none_of(node.attribute(), is_named))
    *node.add_attribute() = attribute;
}

// onnx's inference indexes by some of these unchecked, or after cutting them to 32 bits.
void CheckAxes(const onnx::NodeProto& node) {
  constexpr int64_t kMaxAxis = 1 << 15;
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    const std::string& name = attribute.name();
    if (!node.domain().empty() || (name != "axis" && name != "batch_dims")) continue;
    if (attribute.i() < (name == "axis" ? -kMaxAxis : 0) || attribute.i() > kMaxAxis) {
      sdk::Fail(TENON_INVALID_MODEL, NodeText(node), ": ", name, " ", attribute.i(),
                " is out of range");
    }
  }
}

// The inliner finds types only among the main graph's annotations.
void Annotate(onnx::GraphProto& main, const onnx::GraphProto& graph) {
  for (const auto* list : {&graph.input(), &graph.value_info(), &graph.output()}) {
    if (&graph != &main) main.mutable_value_info()->MergeFrom(*list);
  }
  for (const onnx::TensorProto& tensor : graph.initializer()) {
    onnx::ValueInfoProto& value = *main.add_value_info();
    value.set_name(tensor.name());
    onnx::TypeProto::Tensor& type = *value.mutable_type()->mutable_tensor_type();
    type.set_elem_type(tensor.data_type());
    onnx::TensorShapeProto& shape = *type.mutable_shape();
    for (const int64_t dim : tensor.dims()) shape.add_dim()->set_dim_value(dim);
  }
}

// Unlike onnx's check of a whole model, this lets pass what other runtimes run all the same: a
// graph without a name, an output without a shape, an operator that only a plugin knows.
std::map<OperatorId, ResolvedOperator> CheckNodes(onnx::ModelProto& model) {
  const Opsets opsets = CheckedOpsets(model);
  onnx::checker::CheckerContext context;
  context.set_ir_version(static_cast<int>(model.ir_version()));
  context.set_opset_imports(opsets);
  const onnx::checker::LexicalScopeContext scope;

  std::map<std::pair<OperatorId, std::string>, const onnx::FunctionProto*> local_functions;
  for (const onnx::FunctionProto& function : model.functions()) {
    local_functions[{{function.domain(), function.name()}, function.overload()}] = &function;
  }
  std::map<OperatorId, ResolvedOperator> operators;
  ForEachNode(*model.mutable_graph()->mutable_node(), [&](onnx::NodeProto& node) {
    CheckAxes(node);
    const auto opset = opsets.find(node.domain());
    if (opset == opsets.end()) {
      sdk::Fail(TENON_INVALID_MODEL, NodeText(node), " is in the domain '", node.domain(),
                "', which the model does not import");
    }
    const OperatorId id{node.domain(), node.op_type()};
    const onnx::OpSchema* schema =
        onnx::OpSchemaRegistry::Schema(node.op_type(), opset->second, node.domain());
    if (schema == nullptr) {
      const auto function = local_functions.find({id, node.overload()});
      operators[id] = {opset->second, function != local_functions.end()};
      if (function == local_functions.end()) return;
      for (const onnx::AttributeProto& attribute : function->second->attribute_proto())
        AddDefault(node, attribute);
      return;
    }
    // onnx's check of a nested graph would be as strict as that of a whole model.
    if (std::ranges::any_of(node.attribute(), &onnx::AttributeProto::has_g)) {
      schema->Verify(node);
    } else {
      onnx::checker::check_node(node, context, scope);
    }
    const bool has_body = schema->HasFunction() || schema->HasContextDependentFunction();
    operators[id] = {schema->SinceVersion(), has_body};
    if (!has_body) return;
    for (const auto& [name, attribute] :
         std::map(schema->attributes().begin(), schema->attributes().end())) {
      AddDefault(node, attribute.default_value);
    }
  });
  return operators;
}

void Infer(onnx::ModelProto& model, ReaderHost& host) {
  const auto infer = [&] {
    onnx::shape_inference::InferShapes(
        model, &SchemasForInference(),
        onnx::ShapeInferenceOptions(/*check_type_val=*/true, /*strict_mode_val=*/1));
  };
  try {
    infer();
  } catch (const std::runtime_error& error) {
    // Editing a model, to make its batch dynamic for one, often leaves old annotations behind.
    for (auto* list :
         {model.mutable_graph()->mutable_value_info(), model.mutable_graph()->mutable_output()}) {
      for (onnx::ValueInfoProto& value : *list) {
        if (value.type().has_tensor_type())
          value.mutable_type()->mutable_tensor_type()->clear_shape();
      }
    }
    infer();
    const std::string_view cause = error.what();
    host.Warn(sdk::StrCat("ignoring the model's declared shapes, which contradict its operators: ",
                          cause.substr(0, cause.find('\n'))));
  }
}

void Inline(onnx::ModelProto& model, const OperatorId& op) {
  onnx::GraphProto& graph = *model.mutable_graph();
  const int annotations = graph.value_info_size();
  graph.add_value_info();  // It also looks up the name of an input that is left out.
  Annotate(graph, graph);
  ForEachNode(*graph.mutable_node(), [&](const onnx::NodeProto& node) {
    for (const onnx::AttributeProto& attribute : node.attribute()) Annotate(graph, attribute.g());
  });
  const int added = graph.value_info_size() - annotations;
  // The inliner drops the definition, which another function's body may still call.
  const auto functions = model.functions();
  onnx::inliner::InlineSelectedFunctions(model, *onnx::inliner::FunctionIdSet::Create({op}),
                                         onnx::OpSchemaRegistry::Instance());
  *model.mutable_functions() = functions;
  graph.mutable_value_info()->DeleteSubrange(annotations, added);
}

}  // namespace

std::map<OperatorId, ResolvedOperator> CheckAndInfer(onnx::ModelProto& model,
                                                     const ReadRequest& request, ReaderHost& host) {
  NormalizeDomains(model);
  UpgradeOldInputs(model);
  onnx::checker::check_function_call_cycles(model);
  for (onnx::FunctionProto& function : *model.mutable_functions())
    ForEachNode(*function.mutable_node(), CheckAxes);
  // One operator at a time, so that the calls within its body get their defaults and types first.
  // One that stays is left to the providers to decline.
  std::vector<OperatorId> pending = request.inlined;
  for (const OperatorId* inlined = nullptr;;) {
    SortNodes(*model.mutable_graph());
    std::map<OperatorId, ResolvedOperator> operators = CheckNodes(model);

    Infer(model, host);
    if (inlined != nullptr && operators.contains(*inlined))
      pending.erase(pending.begin() + (inlined - pending.data()));
    const auto next =
        std::ranges::find_if(pending, [&](const OperatorId& op) { return operators.contains(op); });
    if (next == pending.end()) return operators;
    inlined = &*next;
    Inline(model, *inlined);
  }
}

}  // namespace tenon::core
