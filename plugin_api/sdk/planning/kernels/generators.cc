#include "tenon/sdk/planning/kernel.h"

namespace tenon::sdk {
namespace {

void PlanConstantOfShape(Planner& planner, const Node& node) {
  const auto* value = node.Find<Weight>("value");
  const Tensor element = value != nullptr ? planner.Constant(value->front()) : planner.Scalar(0);
  planner.Set(node.outputs[0],
              planner.Reshape(element, {}).BroadcastTo(planner.Info(node.outputs[0]).shape));
}

std::string ConstantOfShapeObjection(const Node& node) {
  const auto* value = node.Find<Weight>("value");
  if (value == nullptr || value->empty()) return "";
  const ElementType type = value->front().type();
  return Contains(kWholeByteTypes, type) ? "" : StrCat("no fill with ", TypeName(type));
}

void PlanRange(Planner& planner, const Node& node) {
  const TensorInfo& info = planner.Info(node.outputs[0]);
  const Tensor result = planner.New(info.type, info.shape);
  VisitNumber(info.type, [&]<class T>(T) {
    planner.AddStep([count = result.count(), y = planner.Use<T>(result),
                     start = planner.Use<const T>(planner.Input(node, 0)),
                     delta = planner.Use<const T>(planner.Input(node, 2))](const Frame& frame) {
      using enum Binary;
      const T first = *frame[start];
      const T step = *frame[delta];
      T* to = frame[y];
      for (int64_t i = 0; i < count; ++i) {
        to[i] = Apply<kAdd>(first, Apply<kMul>(static_cast<T>(i), step));
      }
    });
  });
  planner.Set(node.outputs[0], result);
}

const PortableKernels kGeneratorsKernels{
    {"ConstantOfShape", kIntegers, PlanConstantOfShape, 1, ConstantOfShapeObjection},
    {"Range", kNumbers, PlanRange},
    // A stage always evaluates these two while it plans.
    {"Shape", kWholeByteTypes, nullptr},
    {"Size", kWholeByteTypes, nullptr},
};

}  // namespace
}  // namespace tenon::sdk
