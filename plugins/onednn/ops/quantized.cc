#include "plugins/onednn/ops/quantized.h"

#include "tenon/sdk/ops/window.h"
#include "tenon/sdk/patterns/quantized_unit.h"

namespace tenon::onednn {

Arithmetic::Arithmetic(const Machine& machine, const sdk::Graph& graph, const sdk::Node& node)
    : source(TENON_FLOAT32), x(machine.type), weights(machine.type), y(machine.type) {
  if (!sdk::IsFusedUnit(node)) return;
  const auto constant = [&](size_t input) { return graph.values[node.inputs[input]].constant; };
  source = weights = TENON_INT8;
  x = constant(2).type();
  y = constant(7).type();
  if (constant(4).byte_count() != sizeof(float)) scale_mask = node.Is("QLinearConv") ? 0b1 : 0b10;
  has_relu = sdk::HasFusedRelu(node);
}

dnnl::primitive_attr Arithmetic::AttributesWith(const dnnl::post_ops& post_ops) const {
  if (weights != TENON_INT8) return Attributes(post_ops);
  dnnl::post_ops activation;
  if (has_relu) activation.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
  // ONNX rounds before it adds the zero point, which decides a tie.
  activation.append_eltwise(dnnl::algorithm::eltwise_round, 0, 0);
  dnnl::primitive_attr attributes = Attributes(activation);
  attributes.set_scales_mask(DNNL_ARG_SRC, 0);
  attributes.set_scales_mask(DNNL_ARG_WEIGHTS, scale_mask);
  attributes.set_zero_points_mask(DNNL_ARG_SRC, 0);
  attributes.set_zero_points_mask(DNNL_ARG_DST, 0);
  return attributes;
}

bool TakesUnit(const sdk::Context& context, const sdk::Graph& graph, const sdk::Node& fused) {
  if (!fused.domain.empty() || sdk::ConvGroups(fused) != 1) return false;
  const auto constant = [&](size_t input) { return graph.values[fused.inputs[input]].constant; };
  const sdk::Weight zeros = constant(5);
  const sdk::Shape shape = constant(3).shape();
  if (zeros.type() != TENON_INT8 || constant(3).byte_count() == 0 || shape.size() > 5) return false;
  // oneDNN reads these without checking their sizes.
  const int64_t columns = shape[fused.Is("QLinearConv") || fused.Int("transB", 0) != 0 ? 0 : 1];
  const int64_t scales = sdk::ElementCount(constant(4).shape());
  if ((scales != 1 && scales != columns) || constant(2).byte_count() != 1 ||
      constant(7).byte_count() != 1)
    return false;
  return std::ranges::all_of(
      std::span(static_cast<const int8_t*>(zeros.Borrow(context, 1)), zeros.byte_count()),
      [](int8_t zero) { return zero == 0; });
}

void AddQuantization(Planner& planner, const sdk::Node& fused, Product& product) {
  const auto row = [&](size_t input) {
    const Tensor tensor = planner.Input(fused, input);
    return planner.Dense(planner.Reshape(tensor, {tensor.count()}));
  };
  const auto in_steps = [&](size_t input) {
    return planner.Combine(sdk::Binary::kDiv, row(input), row(6));
  };
  product.type = planner.Info(fused.outputs[0]).type;
  if (fused.Input(8) != sdk::kNoValue) product.epilogue.bias = in_steps(8);
  product.parameters = {
      {DNNL_ARG_ATTR_SCALES | DNNL_ARG_SRC, in_steps(1)},
      {DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS, row(4)},

      {DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_SRC, planner.Cast(row(2), TENON_INT32)},
      {DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_DST, planner.Cast(row(7), TENON_INT32)}};
}

std::string UnlessFused(const sdk::Node& node) {
  return sdk::IsFusedUnit(node)
             ? ""
             : "integers are taken only between DequantizeLinear and QuantizeLinear";
}

}  // namespace tenon::onednn
