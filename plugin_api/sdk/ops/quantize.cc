#include "tenon/sdk/ops/quantize.h"

namespace tenon::sdk {
namespace {

void CheckQuantization(const Call& call) {
  QuantizationShape(call);
  if (!call.Has(2)) return;
  Require(call[2].count() == call[1].count(), "the zero point is ", call[2].shape,
          ", and the scale ", call[1].shape);
}

Outputs InferQuantize(const Call& call) {
  CheckQuantization(call);
  const auto wanted = static_cast<ElementType>(call.node.Int("output_dtype", TENON_UNDEFINED));
  return {{call.Has(2)                 ? call[2].type
           : wanted != TENON_UNDEFINED ? wanted
                                       : TENON_UINT8,
           call[0].shape}};
}

Outputs InferDequantize(const Call& call) {
  CheckQuantization(call);
  Require(!call.Has(2) || call[2].type == call[0].type,
          "the zero point has another type than the input");
  const auto wanted = static_cast<ElementType>(call.node.Int("output_dtype", TENON_UNDEFINED));
  return {{wanted != TENON_UNDEFINED ? wanted : call[1].type, call[0].shape}};
}

Outputs InferDynamicQuantize(const Call& call) {
  return {{TENON_UINT8, call[0].shape}, {TENON_FLOAT32}, {TENON_UINT8}};
}

const OperatorFamily kQuantizeOperators{
    {"DynamicQuantizeLinear", 11, InferDynamicQuantize},
    {"DequantizeLinear", 10, InferDequantize},
    {"QuantizeLinear", 10, InferQuantize},
};

}  // namespace

Shape QuantizationShape(const Call& call) {
  if (call[1].count() == 1) return {};
  const int64_t axis = NormalizeAxis(call.node.Int("axis", 1), call[0].rank());
  if (const int64_t block = call.node.Int("block_size", 0); block != 0) {
    Shape blocks = call[0].shape;
    Require(block > 0 && block <= kMaxElements, "block_size is ", block);
    blocks[axis] = DivideUp(blocks[axis], block);
    Require(call[1].shape == blocks, "the scale is ", call[1].shape, ", expected ", blocks);
    return blocks;
  }
  Shape shape(call[0].rank() - axis, 1);
  shape[0] = call[0].shape[axis];
  Require(call[1].shape == Shape{shape[0]}, "the scale is ", call[1].shape,
          ", expected one number or ", shape[0]);
  return shape;
}

}  // namespace tenon::sdk
