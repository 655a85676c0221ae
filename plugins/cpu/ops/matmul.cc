#include "tenon/sdk/ops/matmul.h"

#include "plugins/cpu/kernel.h"
#include "plugins/cpu/ops/fused.h"
#include "plugins/cpu/ops/product.h"

namespace tenon::cpu {
namespace {

Packing PackRight(const Simd& simd, const sdk::Node& node, const sdk::Layout& weights) {
  const sdk::Layout matrices = sdk::RightMatrices(node, weights);
  return Packing::Panels(simd.gemm, matrices, matrices.rank() - 2);
}

void PlanAlone(Planner& planner, const sdk::Node& node) {
  PlanMatMul(planner, {.head = &node, .output = node.outputs[0]});
}

const KernelFamily kFamily{
    {.op_type = "Gemm",
     .types = kFloat32,
     .plan = PlanAlone,
     .typed_inputs = 0b11,
     .packer = {PackRight}},
    {.op_type = "MatMul",
     .types = kFloat32,
     .plan = PlanAlone,
     .typed_inputs = 0b11,
     .packer = {PackRight}},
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

  Product product{.epilogue = sdk::ProductEpilogue(planner, match)};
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
