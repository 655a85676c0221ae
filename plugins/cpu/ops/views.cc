// Operators that cost nothing at run time, because a layout expresses them.

#include "plugins/cpu/kernel.h"

namespace tenon::cpu {
namespace {

void PlanView(Planner& planner, const sdk::Node& node) {
  const auto view = sdk::FindOperator(node)->view;
  Tensor input = planner.Input(node, 0);
  std::optional<std::vector<sdk::Layout>> layouts = view(planner.CallOf(node), input.layout);
  while (!layouts) {
    input = planner.Dense(input);
    layouts = view(planner.CallOf(node), input.layout);
  }
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    planner.Set(node.outputs[i], input.With(std::move((*layouts)[i])));
  }
}

const KernelFamily kFamily{
    {"Expand", sdk::kWholeByteTypes, PlanView},    {"Flatten", sdk::kWholeByteTypes, PlanView},
    {"Identity", sdk::kWholeByteTypes, PlanView},  {"Reshape", sdk::kWholeByteTypes, PlanView},
    {"Slice", sdk::kWholeByteTypes, PlanView},     {"Split", sdk::kWholeByteTypes, PlanView},
    {"Squeeze", sdk::kWholeByteTypes, PlanView},   {"Transpose", sdk::kWholeByteTypes, PlanView},
    {"Unsqueeze", sdk::kWholeByteTypes, PlanView},
};

}  // namespace
}  // namespace tenon::cpu
