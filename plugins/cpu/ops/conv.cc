#include "plugins/cpu/kernel.h"
#include "plugins/cpu/ops/fused.h"
#include "plugins/cpu/ops/matmul.h"
#include "plugins/cpu/ops/product.h"
#include "plugins/cpu/ops/sliding.h"
#include "plugins/cpu/ops/window_rows.h"
#include "plugins/cpu/ops/winograd.h"

namespace tenon::cpu {
namespace {

bool IsDepthwise(const sdk::Node& node, sdk::Dims weights) {
  return weights[1] == 1 && weights[0] == sdk::ConvGroups(node) &&
         weights.size() - 2 <= kMaxSlidingAxes;
}

Packing PackWeights(const Simd& simd, const sdk::Node& node, const sdk::Layout& weights) {
  const sdk::Layout matrices = GroupMatrices(node, weights);
  if (!IsDepthwise(node, weights.shape)) return Packing::Panels(simd.gemm, matrices, 1);
  sdk::Axes groups_last = sdk::AllAxes(matrices.rank());
  std::rotate(groups_last.begin(), groups_last.begin() + 1, groups_last.end());
  return Packing::Dense(matrices.Select(groups_last));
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
     .packer = {PackWeights, WinogradWeights}},
};

}  // namespace

void PlanConv(Planner& planner, const sdk::EpilogueMatch& match) {
  const sdk::Node& node = *match.head;
  const sdk::Call call = planner.CallOf(node);
  const EpilogueTensors epilogue = sdk::ConvEpilogue(planner, match);
  if (const std::optional<Tensor> transformed = planner.Transformed(node)) {
    planner.Set(match.output, PlanWinograd(planner, node, *transformed, epilogue));
    return;
  }
  const Tensor weights = planner.Packed(node);
  if (IsDepthwise(node, call[1].shape)) {
    planner.Set(match.output, PlanSliding(planner, node, WindowOp::kConvolve, weights, epilogue));
    return;
  }

  const std::vector<sdk::WindowAxis> window = sdk::WindowOf(call);
  const int64_t groups = sdk::ConvGroups(node);
  const Tensor x = PaddedInput(planner, planner.Input(node, 0), window, planner.Scalar(0));
  const Tensor y =
      planner.New(TENON_FLOAT32, planner.Info(match.output).shape, sdk::ChannelsLast(x.rank()));
  PlanProduct(planner, {.a = x.With(WindowRows(x.layout, window, groups)),
                        .row_rank = 1 + window.size(),
                        .b = weights,
                        .c = y.With(GroupResults(y.shape(), groups)),
                        .epilogue = epilogue});
  planner.Set(match.output, y);
}

}  // namespace tenon::cpu
