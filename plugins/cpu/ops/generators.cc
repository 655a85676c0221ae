#include "plugins/cpu/kernel.h"

namespace tenon::cpu {
namespace {

void PlanConstantOfShape(Planner& planner, const sdk::Node& node) {
  const auto* value = node.Find<sdk::Weight>("value");
  const Tensor element = value != nullptr ? planner.Constant(value->front()) : planner.Scalar(0);
  planner.Set(node.outputs[0],
              planner.Reshape(element, {}).BroadcastTo(planner.Info(node.outputs[0]).shape));
}

std::string ConstantOfShapeObjection(const sdk::Node& node) {
  const auto* value = node.Find<sdk::Weight>("value");
  if (value == nullptr || value->empty()) return "";
  const sdk::ElementType type = value->front().type();
  return sdk::Contains(sdk::kWholeByteTypes, type)
             ? ""
             : sdk::StrCat("no fill with ", sdk::TypeName(type));
}

void PlanRange(Planner& planner, const sdk::Node& node) {
  const sdk::TensorInfo& info = planner.Info(node.outputs[0]);
  const Tensor result = planner.New(info.type, info.shape);
  sdk::VisitNumber(info.type, [&]<class T>(T) {
    planner.AddStep([count = result.count(), y = planner.Use<T>(result),
                     start = planner.Use<const T>(planner.Input(node, 0)),
                     delta = planner.Use<const T>(planner.Input(node, 2))](const Frame& frame) {
      using enum sdk::Binary;
      const T first = *frame[start];
      const T step = *frame[delta];
      T* to = frame[y];
      for (int64_t i = 0; i < count; ++i) {
        to[i] = sdk::Apply<kAdd>(first, sdk::Apply<kMul>(static_cast<T>(i), step));
      }
    });
  });
  planner.Set(node.outputs[0], result);
}

const KernelFamily kFamily{
    {"ConstantOfShape", sdk::kIntegers, PlanConstantOfShape, 1, ConstantOfShapeObjection},
    {"Range", sdk::kNumbers, PlanRange},
    // A stage always evaluates these two while it plans.
    {"Shape", sdk::kWholeByteTypes, nullptr},
    {"Size", sdk::kWholeByteTypes, nullptr},
};

}  // namespace
}  // namespace tenon::cpu
