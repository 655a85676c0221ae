#include "tenon/sdk/ops/quantize.h"

#include <algorithm>

#include "tenon/sdk/planning/kernel.h"
#include "tenon/sdk/planning/kernels/elementwise.h"

namespace tenon::sdk {
namespace {

constexpr TypeSet kQuantizedTypes = SetOf(TENON_INT8, TENON_UINT8, TENON_INT16, TENON_UINT16);

Tensor Parameter(Planner& planner, const Node& node, size_t input) {
  return planner.Cast(
      planner.Reshape(planner.Input(node, input), QuantizationShape(planner.CallOf(node))),
      TENON_FLOAT32);
}

void PlanDequantize(Planner& planner, const Node& node) {
  Tensor x = planner.Cast(planner.Input(node, 0), TENON_FLOAT32);
  if (node.Input(2) != kNoValue) x = planner.Combine(Binary::kSub, x, Parameter(planner, node, 2));
  planner.Set(node.outputs[0], planner.Combine(Binary::kMul, x, Parameter(planner, node, 1)));
}

// To the even neighbour on a tie. Whatever is beyond the bound saturates anyway.
float RoundToEven(float x) {
  constexpr float kShifter = 0x1.8p23F;
  return std::clamp(x, -0x1p20F, 0x1p20F) + kShifter - kShifter;
}

void PlanQuantize(Planner& planner, const Node& node) {
  const Tensor steps =
      planner.Combine(Binary::kDiv, planner.Input(node, 0), Parameter(planner, node, 1));
  Tensor y = Map(planner, steps, TENON_FLOAT32,
                 EachElement<float>([](float x) { return RoundToEven(x); }));
  if (node.Input(2) != kNoValue) y = planner.Combine(Binary::kAdd, y, Parameter(planner, node, 2));
  planner.Set(node.outputs[0], planner.Cast(y, planner.Info(node.outputs[0]).type));
}

// The kernel's own list of types covers only the first input.
std::string QuantizationObjection(const Graph& graph, const Node& node) {
  if (node.Int("block_size", 0) != 0) return "blocked quantisation is not supported";
  const ElementType result = graph.values[node.outputs[0]].type.element_type;
  const bool is_float32 = graph.values[node.inputs[1]].type.element_type == TENON_FLOAT32 &&
                          node.Int("precision", 0) <= TENON_FLOAT32;
  if (!is_float32) return "the scale is not float32";
  return Contains(kQuantizedTypes | kFloat32, result) ? ""
                                                      : StrCat("the result is ", TypeName(result));
}

const PortableKernels kQuantizeKernels{
    {.op_type = "DequantizeLinear",
     .types = kQuantizedTypes | SetOf(TENON_INT32),
     .plan = PlanDequantize,
     .type_objection = QuantizationObjection},
    {.op_type = "QuantizeLinear",
     .types = kFloat32,
     .plan = PlanQuantize,
     .type_objection = QuantizationObjection},
};

}  // namespace
}  // namespace tenon::sdk
