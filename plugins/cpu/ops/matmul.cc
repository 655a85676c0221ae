#include "tenon/sdk/ops/matmul.h"

#include "plugins/cpu/kernel.h"
#include "plugins/cpu/ops/elementwise.h"
#include "plugins/cpu/ops/fused.h"
#include "plugins/cpu/ops/product.h"

namespace tenon::cpu {
namespace {

Packing PackRight(const Simd& simd, const sdk::Node& node, const sdk::Layout& weights) {
  const sdk::Layout matrices = sdk::RightMatrices(node, weights);
  return Packing::Panels(simd.gemm, matrices, matrices.rank() - 2);
}

EpilogueTensors EpilogueOf(Planner& planner, const sdk::EpilogueMatch& match) {
  const sdk::Node& node = *match.head;
  const sdk::GemmAttributes gemm(node);
  const sdk::Shape& shape = planner.Info(match.output).shape;
  EpilogueTensors epilogue{.residual = planner.GetOptional(match.residual),
                           .activation = match.activation};
  const auto as_row = [&](const Tensor& tensor) {
    return planner.Dense(planner.Reshape(tensor, {tensor.count()}).BroadcastTo({shape.back()}));
  };
  if (gemm.alpha != 1) epilogue.scale = as_row(planner.Scalar(gemm.alpha));
  if (match.bias != sdk::kNoValue) epilogue.bias = as_row(planner.Get(match.bias));
  if (node.Input(2) != sdk::kNoValue && gemm.beta != 0) {
    Tensor c = planner.Input(node, 2);
    if (gemm.beta != 1) c = Combine(planner, sdk::Binary::kMul, c, planner.Scalar(gemm.beta));
    if (c.rank() < 2 || c.shape()[0] == 1) {
      epilogue.bias = as_row(c);
    } else {
      epilogue.residual = epilogue.residual
                              ? Combine(planner, sdk::Binary::kAdd, c, *epilogue.residual)
                              : c.BroadcastTo(shape);
    }
  }
  if (epilogue.residual) epilogue.residual = planner.Dense(*epilogue.residual);
  return epilogue;
}

void PlanAlone(Planner& planner, const sdk::Node& node) {
  PlanMatMul(planner, {.head = &node, .output = node.outputs[0]});
}

const KernelFamily kFamily{
    {.op_type = "Gemm",
     .types = kFloat32,
     .plan = PlanAlone,
     .typed_inputs = 0b11,
     .pack = PackRight},
    {.op_type = "MatMul",
     .types = kFloat32,
     .plan = PlanAlone,
     .typed_inputs = 0b11,
     .pack = PackRight},
};

}  // namespace

void PlanMatMul(Planner& planner, const sdk::EpilogueMatch& match) {
  const sdk::Node& node = *match.head;
  Tensor a = planner.Input(node, 0);
  a.layout = sdk::LeftMatrices(node, a.layout);
  if (a.layout.strides.back() != 1) a = planner.Dense(a);
  const Tensor b = planner.Packed(node);
  const sdk::Shape right =
      sdk::RightMatrices(node, sdk::Layout::Dense(planner.Info(node.inputs[1]).shape)).shape;
  const sdk::Shape shape = sdk::ProductShape(a.shape(), right);
  const Tensor result = planner.New(TENON_FLOAT32, planner.Info(match.output).shape);

  Product product{.epilogue = EpilogueOf(planner, match)};
  if (b.count() == 1) {
    // With one B for all, the batch is only more rows.
    product.a = a;
    product.row_rank = a.rank() - 1;
    product.b = b.With({});
    product.c = planner.Reshape(result, {result.count() / shape.back(), shape.back()});
  } else {
    sdk::Shape left = shape;
    left.back() = a.shape().back();
    product.a = a.BroadcastTo(left);
    product.row_rank = 1;
    product.b = b.BroadcastTo({shape.begin(), shape.end() - 2});
    product.c = planner.Reshape(result, shape);
  }
  PlanProduct(planner, product);
  planner.Set(match.output, result);
}

}  // namespace tenon::cpu
