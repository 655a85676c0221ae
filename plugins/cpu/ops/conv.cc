#include "plugins/cpu/kernel.h"
#include "plugins/cpu/ops/fused.h"
#include "plugins/cpu/ops/matmul.h"
#include "plugins/cpu/ops/product.h"
#include "plugins/cpu/ops/separable.h"
#include "plugins/cpu/ops/staged_weights.h"
#include "plugins/cpu/ops/window_rows.h"
#include "plugins/cpu/ops/winograd.h"

namespace tenon::cpu {
namespace {

Packing PackWeights(const Simd& simd, const sdk::Node& node, const sdk::Layout& weights) {
  const sdk::Layout matrices = GroupMatrices(node, weights);
  return IsDepthwise(node, weights.shape) ? DepthwisePacking(matrices)
                                          : Packing::Panels(simd.gemm, matrices, 1);
}

std::optional<WeightTransform> TransformWeights(const Simd& simd, const sdk::Graph& graph,
                                                const sdk::Node& node) {
  if (auto transform = WinogradWeights(simd, graph, node)) return transform;
  return StagedWeights(
      simd, GroupMatrices(node, sdk::Layout::Dense(graph.values[node.inputs[1]].constant.shape())));
}

// As the product of all windows, written out, with the weights.
void PlanDoubles(Planner& planner, const sdk::Node& node) {
  const std::vector<sdk::WindowAxis> window = sdk::WindowOf(planner.CallOf(node));
  const int64_t groups = sdk::ConvGroups(node);
  const Tensor x =
      PaddedInput(planner, planner.Input(node, 0), window, planner.Scalar(0, TENON_FLOAT64));
  const Tensor weights = planner.Input(node, 1);
  const Tensor y =
      planner.New(x.type, planner.Info(node.outputs[0]).shape, sdk::ChannelsLast(x.rank()));
  const sdk::Layout by_group = GroupResults(y.shape(), groups);
  const int64_t depth = weights.count() / y.shape()[1];
  Tensor product = Multiply(planner,
                            planner.Reshape(x.With(WindowRows(x.layout, window, groups)),
                                            {groups, by_group.shape[1], depth}),
                            planner.Reshape(weights.With(GroupMatrices(node, weights.layout)),
                                            {groups, depth, by_group.shape[2]}));
  if (const std::optional<Tensor> bias = planner.GetOptional(node.Input(2))) {
    product = planner.Combine(sdk::Binary::kAdd, product,
                              planner.Reshape(*bias, {groups, 1, by_group.shape[2]}));
  }
  planner.Copy(product, y.With(by_group));
  planner.Set(node.outputs[0], y);
}

void PlanAlone(Planner& planner, const sdk::Node& node) {
  if (planner.Info(node.outputs[0]).type == TENON_FLOAT64) return PlanDoubles(planner, node);
  PlanConv(planner, {.head = &node, .output = node.outputs[0]});
}

const KernelFamily kFamily{
    {.op_type = "Conv",
     .types = kReals,
     .plan = PlanAlone,
     .typed_inputs = 0b11,
     .packer = {PackWeights, TransformWeights}},
};

}  // namespace

void PlanConv(Planner& planner, const sdk::EpilogueMatch& match) {
  const sdk::Node& node = *match.head;
  const sdk::Call call = planner.CallOf(node);
  const EpilogueTensors epilogue = sdk::ConvEpilogue(planner, match);
  const std::optional<Tensor> transformed = planner.Transformed(node);
  if (transformed && WinogradWeights(planner.simd(), planner.graph(), node)) {
    planner.Set(match.output, PlanWinograd(planner, node, *transformed, epilogue));
    return;
  }
  const Tensor weights = transformed ? *transformed : planner.Packed(node);
  const sdk::Shape& shape = planner.Info(match.output).shape;
  const auto new_result = [&] {
    planner.Set(match.output, planner.New(TENON_FLOAT32, shape, sdk::ChannelsLast(shape.size())));
    return planner.Raw(match.output);
  };
  if (auto first = planner.postponed().extract(node.inputs[0])) {
    return PlanSeparable(planner, *first.mapped(),
                         {planner, node, WindowOp::kConvolve, new_result(), weights, epilogue});
  }
  if (IsDepthwise(node, call[1].shape)) {
    planner.Set(match.output, PlanSliding(planner, node, planner.Input(node, 0),
                                          WindowOp::kConvolve, weights, epilogue));
    return;
  }

  const std::vector<sdk::WindowAxis> window = sdk::WindowOf(call);
  const int64_t groups = sdk::ConvGroups(node);
  const Tensor x = PaddedInput(planner, planner.Input(node, 0), window, planner.Scalar(0));
  Product product{.a = x.With(WindowRows(x.layout, window, groups)),
                  .row_rank = 1 + window.size(),
                  .b = weights,
                  .c = {.layout = GroupResults(shape, groups)},
                  .epilogue = epilogue,
                  .is_staged = transformed.has_value()};
  if (planner.optimizes() && groups == 1 && !epilogue.residual &&
      FeedsDepthwise(planner, match.output)) {
    planner.postponed()[match.output] = std::make_shared<Product>(product);
    return;
  }
  product.c = new_result().With(product.c.layout);
  PlanProduct(planner, product);
}

}  // namespace tenon::cpu
