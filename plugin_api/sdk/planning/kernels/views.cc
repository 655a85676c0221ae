// Operators that cost nothing at run time, because a layout expresses them.

#include "tenon/sdk/planning/kernel.h"

namespace tenon::sdk {
namespace {

void PlanView(Planner& planner, const Node& node) {
  const auto view = FindOperator(node)->view;
  Tensor input = planner.Raw(node.inputs[0]);
  std::optional<std::vector<Layout>> layouts = view(planner.CallOf(node), input.layout);
  while (!layouts) {
    input = planner.Dense(input);
    layouts = view(planner.CallOf(node), input.layout);
  }
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    planner.Set(node.outputs[i], input.With(std::move((*layouts)[i])));
  }
}

const PortableKernels kViewsKernels{
    {"Expand", kWholeByteTypes, PlanView},    {"Flatten", kWholeByteTypes, PlanView},
    {"Identity", kWholeByteTypes, PlanView},  {"Reshape", kWholeByteTypes, PlanView},
    {"Slice", kWholeByteTypes, PlanView},     {"Split", kWholeByteTypes, PlanView},
    {"Squeeze", kWholeByteTypes, PlanView},   {"Transpose", kWholeByteTypes, PlanView},
    {"Unsqueeze", kWholeByteTypes, PlanView},
};

}  // namespace
}  // namespace tenon::sdk
