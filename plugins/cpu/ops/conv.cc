#include "plugins/cpu/kernel.h"
#include "plugins/cpu/ops/fused.h"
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

void PlanAlone(Planner& planner, const sdk::Node& node) {
  PlanConv(planner, {.head = &node, .output = node.outputs[0]});
}

const KernelFamily kFamily{
    {.op_type = "Conv",
     .types = kFloat32,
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
  const int64_t channels = y.shape()[1];
  const sdk::Layout by_group{{groups, y.count() / channels, channels / groups},
                             {channels / groups, channels, 1}};
  PlanProduct(planner, {.a = x.With(WindowRows(x.layout, window, groups)),
                        .row_rank = 1 + window.size(),
                        .b = weights,
                        .c = y.With(by_group),
                        .epilogue = epilogue});
  planner.Set(match.output, y);
}

}  // namespace tenon::cpu
