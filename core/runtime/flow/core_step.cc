#include "core/runtime/flow/core_step.h"

#include "core/graph/model.h"

namespace tenon::core {
namespace {

class CoreStep final : public Step {
 public:
  CoreStep(sdk::Node node, CoreOperation operation)
      : node_(std::move(node)), operation_(std::move(operation)) {}

  void Run(Context& context, const Allocators& allocators, std::span<const Tensor* const> inputs,
           std::span<const OutputSlot> outputs) const override {
    std::vector<const Tensor*> operands(node_.inputs.size());
    for (size_t i = 0, next = 0; i < operands.size(); ++i) {
      if (node_.inputs[i] != sdk::kNoValue) operands[i] = inputs[next++];
    }
    sdk::AtNode(node_, [&] {
      std::vector<Tensor> results = context.Measure(node_.name.c_str(), node_.op_type.c_str(), [&] {
        return operation_({context, allocators, node_, operands});
      });
      sdk::Require(results.size() == node_.outputs.size(), "it has ", node_.outputs.size(),
                   " outputs, and its graph gives ", results.size());
      for (size_t i = 0, next = 0; i < results.size(); ++i) {
        if (node_.outputs[i] != sdk::kNoValue) *outputs[next++].tensor = std::move(results[i]);
      }
    });
  }

 private:
  sdk::Node node_;
  CoreOperation operation_;
};

}  // namespace

const Tensor& CoreCall::operator[](size_t index) const {
  sdk::Require(Has(index), "input ", index, " is missing");
  return *inputs[index];
}

std::unique_ptr<Step> MakeCoreStep(Context& context, const sdk::Node& node, const Scope& scope) {
  if (node.Find<int64_t>(kBodiesAttribute) != nullptr) {
    return std::make_unique<CoreStep>(
        node, sdk::AtNode(node, [&] { return ControlOperation(context, node, scope); }));
  }
  return std::make_unique<CoreStep>(node, [](const CoreCall& call) {
    std::vector<Tensor> results;
    results.push_back(call.node.domain.empty() ? RunSequenceOperator(call) : RunMapOperator(call));
    return results;
  });
}

}  // namespace tenon::core
