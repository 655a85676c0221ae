#include "tenon/sdk/ops/quantize.h"

#include <algorithm>

#include "tenon/sdk/planning/kernel.h"
#include "tenon/sdk/planning/kernels/elementwise.h"

namespace tenon::sdk {
namespace {

constexpr TypeSet kQuantizedTypes = SetOf(TENON_INT8, TENON_UINT8, TENON_INT16, TENON_UINT16);

Tensor Parameter(Planner& planner, const Node& node, size_t input) {
  const Call call = planner.CallOf(node);
  Tensor given = planner.Cast(planner.Reshape(planner.Input(node, input), QuantizationShape(call)),
                              TENON_FLOAT32);
  if (node.Int("block_size", 0) == 0 || given.count() == 1) return given;
  const int64_t axis = NormalizeAxis(node.Int("axis", 1), given.rank());
  const int64_t block = std::min(node.Int("block_size", 0), call[0].shape[axis]);
  Layout repeated = given.layout;
  repeated.shape.insert(repeated.shape.begin() + axis + 1, block);
  repeated.strides.insert(repeated.strides.begin() + axis + 1, 0);
  Shape shape = given.shape();
  shape[axis] *= block;
  const Tensor whole = planner.Reshape(given.With(repeated), shape);
  return whole.With(whole.layout.Slice(axis, 0, call[0].shape[axis]));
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
  const ElementType type = planner.TypeInModel(node.outputs[0]);
  const bool is_integer = Contains(kIntegers, WideType(type));
  Tensor y = planner.Combine(Binary::kDiv, planner.Cast(planner.Input(node, 0), TENON_FLOAT32),
                             Parameter(planner, node, 1));
  if (is_integer)
    y = Map(planner, y, TENON_FLOAT32, EachElement<float>([](float x) { return RoundToEven(x); }));
  if (node.Input(2) != kNoValue) y = planner.Combine(Binary::kAdd, y, Parameter(planner, node, 2));
  // A cast to an integer of whole bytes saturates by itself.
  if (!Contains(kIntegers, type) && (is_integer || node.Int("saturate", 1) != 0)) {
    y = planner.Activate({Unary::kClamp, RangeOf(type).first, RangeOf(type).second}, y);
  }
  planner.Set(node.outputs[0], planner.Cast(y, type));
}

// The kernel's own list of types covers only the first input.
std::string QuantizationObjection(const Graph& graph, const Node& node) {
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
