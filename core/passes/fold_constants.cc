#include <algorithm>

#include "core/base/log.h"
#include "core/graph/weight.h"
#include "core/passes/passes.h"
#include "tenon/sdk/stage.h"

namespace tenon::core {
namespace {

// An eager fold may be larger than its operands only up to this size.
constexpr size_t kMaxGrownSize = size_t{1} << 20;
// All eager folds of a model together.
constexpr size_t kMaxEagerTotal = size_t{256} << 20;
constexpr int kMaxLazyDepth = 8;

class Folder {
 public:
  Folder(Context& context, sdk::Graph& graph) : context_(context), graph_(graph) {}

  // Returns whether the node's outputs are now constants.
  bool TryFold(const sdk::Node& node) {
    const sdk::Operator* op = sdk::FindOperator(node);
    Fold fold{node};
    if (op == nullptr || !IsRewritable(node) || !TakeOperands(fold)) return false;
    if (node.Is("Identity")) {
      Define(node.outputs[0], fold.operands[0]);
      return true;
    }
    const sdk::Outputs outputs = Infer(*op, fold);
    size_t input_size = 0;
    size_t output_size = 0;
    int depth = 0;
    for (const sdk::Weight& operand : fold.operands) {
      input_size += operand.byte_count();
      depth = std::max(depth, Weight::From(operand).fold_depth());
    }
    for (const sdk::TensorInfo& output : outputs) {
      if (output.type == TENON_STRING) return false;
      output_size += std::min(sdk::ByteCount(output.type, output.shape), size_t{1} << 40);
    }

    const bool rearranges = (op->view != nullptr && output_size <= input_size) || node.Is("Cast");
    const bool is_lazy = rearranges && output_size >= kSmallWeightSize && depth < kMaxLazyDepth;
    std::vector<Bytes> results;
    if (!is_lazy) {
      // Reading a lazy operand costs its whole size, however small the result.
      const size_t cost = output_size + (depth > 0 ? input_size : 0);
      if (output_size > std::max(input_size, kMaxGrownSize) || eager_total_ + cost > kMaxEagerTotal)
        return false;
      eager_total_ += cost;
      results = context_.services().evaluate(context_, fold.node, fold.operands);
    }
    for (fold.output = 0; fold.output < node.outputs.size(); ++fold.output) {
      const sdk::TensorInfo& info = outputs[fold.output];
      Define(node.outputs[fold.output],
             Weight::Make(info.type, info.shape,
                          is_lazy ? Weight::Origin(fold) : Held{results[fold.output]}));
    }
    return true;
  }

 private:
  // Renumbers the node to stand alone: its operands first, then its outputs.
  bool TakeOperands(Fold& fold) const {
    for (sdk::ValueId& input : fold.node.inputs) {
      if (input == sdk::kNoValue) continue;
      if (!graph_.values[input].constant || graph_.values[input].constant.type() == TENON_STRING)
        return false;
      fold.operands.push_back(graph_.values[input].constant);
      input = static_cast<sdk::ValueId>(fold.operands.size() - 1);
    }
    auto next = static_cast<sdk::ValueId>(fold.operands.size());
    for (sdk::ValueId& output : fold.node.outputs) {
      if (output == sdk::kNoValue) return false;
      output = next++;
    }
    return true;
  }

  sdk::Outputs Infer(const sdk::Operator& op, const Fold& fold) const {
    std::vector<sdk::TensorInfo> values(fold.operands.size() + fold.node.outputs.size());
    for (size_t i = 0; i < fold.node.inputs.size(); ++i) {
      const sdk::ValueId id = fold.node.inputs[i];
      if (id == sdk::kNoValue) continue;
      sdk::TensorInfo& info = values[id] = {fold.operands[id].type(), fold.operands[id].shape()};
      if (op.IsShapeOperand(i) && info.count() <= sdk::kMaxEvaluatedElements) {
        info.SetBytes(Weight::From(fold.operands[id]).Read(context_).data());
      }
    }
    sdk::AtNode(fold.node, [&] { sdk::InferNode(op, fold.node, values); });
    return {values.begin() + std::ssize(fold.operands), values.end()};
  }

  void Define(sdk::ValueId id, const sdk::Weight& weight) {
    sdk::Value& value = graph_.values[id];
    sdk::Type type = sdk::Type::Tensor(weight.type(), weight.shape());
    if (!value.type.Admits(type.shape)) {
      Log(TENON_LOG_WARNING, "the model declares '", value.name, "' as ", value.type.Text(),
          ", but it is the constant ", type.Text());
    }
    value.type = std::move(type);
    value.constant = weight;
  }

  Context& context_;
  sdk::Graph& graph_;
  size_t eager_total_ = 0;
};

}  // namespace

void FoldConstants(Context& context, sdk::Graph& graph, const std::vector<bool>& can_evaluate,
                   bool is_nested) {
  Folder folder(context, graph);
  const auto try_fold = [&](const sdk::Node& node) {
    try {
      return folder.TryFold(node);
    } catch (const sdk::Error& error) {
      if (!is_nested || error.code() != TENON_INVALID_ARGUMENT) throw;
      return false;
    }
  };
  std::vector<sdk::Node> kept;
  for (size_t id = 0; id < graph.nodes.size(); ++id) {
    if (!can_evaluate[id] || !try_fold(graph.nodes[id])) kept.push_back(std::move(graph.nodes[id]));
  }
  graph.nodes = std::move(kept);
}

}  // namespace tenon::core
