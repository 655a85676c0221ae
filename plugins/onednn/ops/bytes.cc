// Between floats and bytes with one scale, each in a single pass.

#include "plugins/onednn/kernel.h"

namespace tenon::onednn {
namespace {

constexpr sdk::TypeSet kBytes = sdk::SetOf(TENON_INT8, TENON_UINT8);

const sdk::Kernel<sdk::Planner>& Portable(const sdk::Node& node) {
  return *sdk::PortableKernels::Find(node);
}

void PlanConversion(Planner& planner, const sdk::Node& node) {
  const sdk::Call call = planner.CallOf(node);
  const bool quantizes = node.Is("QuantizeLinear");
  const sdk::ElementType type = planner.Info(node.outputs[0]).type;
  if (!sdk::Contains(kBytes, quantizes ? type : call[0].type) || call[1].count() != 1)
    return Portable(node).plan(planner, node);
  const Tensor given = planner.Input(node, 0);
  const sdk::Axes order = given.layout.Order();
  const Tensor x = planner.Dense(given, order);
  const Tensor y = planner.New(type, x.shape(), order);
  const Tensor scale = planner.Input(node, 1);
  const Tensor zero = planner.Cast(call.Has(2) ? planner.Input(node, 2) : planner.Scalar(0),
                                   quantizes ? TENON_FLOAT32 : TENON_INT32);
  const Desc from = DescOf(x.type, sdk::Layout::Dense({x.count()}));
  const Desc to = DescOf(y.type, sdk::Layout::Dense({x.count()}));
  if (quantizes) {
    // A reorder would multiply by the reciprocal and round last, and ONNX does neither.
    const Desc one = DescOf(TENON_FLOAT32, {});
    dnnl::post_ops rest;
    rest.append_eltwise(dnnl::algorithm::eltwise_round, 0, 0);
    rest.append_binary(dnnl::algorithm::binary_add, one);
    planner.AddPrimitive(dnnl::binary::primitive_desc(planner.engine(), dnnl::algorithm::binary_div,
                                                      from, one, to, Attributes(rest)),
                         {{DNNL_ARG_SRC_0, x},
                          {DNNL_ARG_SRC_1, scale},
                          {DNNL_ARG_ATTR_MULTIPLE_POST_OP(1) | DNNL_ARG_SRC_1, zero},
                          {DNNL_ARG_DST, y}});
  } else {
    dnnl::primitive_attr attributes = Attributes();
    attributes.set_scales_mask(DNNL_ARG_SRC, 0);
    attributes.set_zero_points_mask(DNNL_ARG_SRC, 0);
    planner.AddPrimitive(
        dnnl::reorder::primitive_desc(planner.engine(), from, planner.engine(), to, attributes),
        {{DNNL_ARG_FROM, x},
         {DNNL_ARG_ATTR_SCALES | DNNL_ARG_SRC, scale},
         {DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_SRC, zero},
         {DNNL_ARG_TO, y}});
  }
  planner.Set(node.outputs[0], y);
}

std::string PortableObjection(const sdk::Graph& graph, const sdk::Node& node) {
  return Portable(node).type_objection(graph, node);
}

const KernelFamily kFamily{
    {.op_type = "DequantizeLinear",
     .types = kBytes | sdk::SetOf(TENON_INT16, TENON_UINT16, TENON_INT32),
     .plan = PlanConversion,
     .type_objection = PortableObjection},
    {.op_type = "QuantizeLinear",
     .types = kFloat32,
     .plan = PlanConversion,
     .type_objection = PortableObjection},
};

}  // namespace
}  // namespace tenon::onednn
