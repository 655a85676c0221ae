#include "core/model/onnx/checking.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "core/model/onnx/ordering.h"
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
  for (onnx::NodeProto& node : *model.mutable_graph()->mutable_node()) {
    if (node.domain() == "ai.onnx") node.clear_domain();
  }
}

Opsets CheckedOpsets(const onnx::ModelProto& model) {
  if (model.ir_version() > onnx::IR_VERSION) {
    sdk::Fail(TENON_UNSUPPORTED, "it has IR version ", model.ir_version(),
              ", but the newest that Tenon reads is ", static_cast<int>(onnx::IR_VERSION));
  }
  const auto& known = onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map();
  std::set<std::string> used;
  for (const onnx::NodeProto& node : model.graph().node()) used.insert(node.domain());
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

// Unlike onnx's check of a whole model, this lets pass what other runtimes run all the same: a
// graph without a name, an output without a shape, an operator that only a plugin knows.
std::map<OperatorId, ResolvedOperator> CheckNodes(const onnx::ModelProto& model) {
  const Opsets opsets = CheckedOpsets(model);
  onnx::checker::CheckerContext context;
  context.set_ir_version(static_cast<int>(model.ir_version()));
  context.set_opset_imports(opsets);
  const onnx::checker::LexicalScopeContext scope;

  std::set<OperatorId> local_functions;
  for (const onnx::FunctionProto& function : model.functions()) {
    local_functions.emplace(function.domain(), function.name());
  }
  std::map<OperatorId, ResolvedOperator> operators;
  for (const onnx::NodeProto& node : model.graph().node()) {
    const auto opset = opsets.find(node.domain());
    if (opset == opsets.end()) {
      sdk::Fail(TENON_INVALID_MODEL, NodeText(node), " is in the domain '", node.domain(),
                "', which the model does not import");
    }
    const OperatorId id{node.domain(), node.op_type()};
    const onnx::OpSchema* schema =
        onnx::OpSchemaRegistry::Schema(node.op_type(), opset->second, node.domain());
    if (schema == nullptr) {
      operators[id] = {opset->second, local_functions.contains(id)};
      continue;
    }
    onnx::checker::check_node(node, context, scope);
    operators[id] = {schema->SinceVersion(),
                     schema->HasFunction() || schema->HasContextDependentFunction()};
  }
  return operators;
}

void Infer(onnx::ModelProto& model, ReaderHost& host) {
  const auto infer = [&] {
    onnx::shape_inference::InferShapes(
        model, onnx::OpSchemaRegistry::Instance(),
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

}  // namespace

std::map<OperatorId, ResolvedOperator> CheckAndInfer(onnx::ModelProto& model,
                                                     const ReadRequest& request, ReaderHost& host) {
  NormalizeDomains(model);
  SortNodes(*model.mutable_graph());
  onnx::checker::check_function_call_cycles(model);
  std::map<OperatorId, ResolvedOperator> operators = CheckNodes(model);
  Infer(model, host);
  if (request.inlined.empty()) return operators;

  const auto chosen =
      onnx::inliner::FunctionIdSet::Create(onnx::inliner::FunctionIdVector(request.inlined));
  onnx::inliner::InlineSelectedFunctions(model, *chosen, onnx::OpSchemaRegistry::Instance());
  SortNodes(*model.mutable_graph());
  operators = CheckNodes(model);
  Infer(model, host);
  return operators;
}

}  // namespace tenon::core
