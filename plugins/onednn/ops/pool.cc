#include <algorithm>

#include "plugins/onednn/kernel.h"
#include "plugins/onednn/ops/window.h"

namespace tenon::onednn {
namespace {

void PlanPool(Planner& planner, const sdk::Node& node) {
  const Window window(sdk::WindowOf(planner.CallOf(node)));
  const sdk::Axes order = sdk::ChannelsLast(window.kernel.size() + 2);
  const Tensor x = planner.Dense(planner.Stored(node.inputs[0]), order);
  const Tensor y = planner.New(x.type, planner.Info(node.outputs[0]).shape, order);
  const bool counts_padding = sdk::AverageCountsPadding(node) && node.Int("ceil_mode", 0) == 0;
  const dnnl::algorithm algorithm = node.Is("MaxPool") ? dnnl::algorithm::pooling_max
                                    : counts_padding ? dnnl::algorithm::pooling_avg_include_padding
                                                     : dnnl::algorithm::pooling_avg_exclude_padding;
  planner.AddPrimitive(
      dnnl::pooling_forward::primitive_desc(
          planner.engine(), dnnl::prop_kind::forward_inference, algorithm, DescOf(x), DescOf(y),
          window.strides, window.kernel, window.gaps, window.before, window.after, Attributes()),
      {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}});
  planner.Set(node.outputs[0], y);
}

std::string PoolObjection(const sdk::Node& node) {
  const sdk::Shape kernel = node.Ints("kernel_shape");
  const sdk::Shape pads = node.Ints("pads");
  const sdk::Shape dilations = node.Ints("dilations");
  if (node.Output(1) != sdk::kNoValue) return "the Indices output is not supported";
  if (kernel.empty() || kernel.size() > 3) return "it does not have 1 to 3 spatial axes";
  if (dilations != sdk::Shape(dilations.size(), 1))
    return "oneDNN has only a slow loop for dilated pools";
  for (size_t i = 0; i < pads.size(); ++i) {
    if (pads[i] >= kernel[i % kernel.size()]) return "a window may lie entirely in the padding";
  }
  const bool is_padded =
      pads != sdk::Shape(pads.size(), 0) || node.String("auto_pad", "").starts_with("SAME");
  if (is_padded && sdk::AverageCountsPadding(node) && node.Int("ceil_mode", 0) != 0)
    return "oneDNN would count what ceil_mode adds as padding";
  return "";
}

const KernelFamily kFamily{{"AveragePool", kFloat32, PlanPool, 1, PoolObjection},
                           {"MaxPool", kFloat32, PlanPool, 1, PoolObjection}};

}  // namespace
}  // namespace tenon::onednn
