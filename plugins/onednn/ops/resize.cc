// oneDNN samples in only two of ONNX's many ways. The others go to the portable kernel.

#include "tenon/sdk/ops/resize.h"

#include <algorithm>
#include <cmath>

#include "plugins/onednn/kernel.h"
#include "tenon/sdk/ops/window.h"

namespace tenon::onednn {
namespace {

// Whether each position repeats a whole number of times.
bool Repeats(const sdk::Resampling& table, int64_t input) {
  if (table.taps != 1 || table.output % input != 0) return false;
  for (int64_t i = 0; i < table.output; ++i) {
    if (table.positions[i] != i / (table.output / input) || table.weights[i] != 1) return false;
  }
  return true;
}

// Whether it interpolates linearly between the centres of pixels. oneDNN finds them in float32,
// which on a long axis is not exact enough.
bool Interpolates(const sdk::Resampling& table, int64_t input) {
  constexpr int64_t kMaxLength = 256;
  if (table.taps != 2 || (input > kMaxLength && table.output != 2 * input)) return false;
  const double step = static_cast<double>(input) / static_cast<double>(table.output);
  for (int64_t i = 0; i < table.output; ++i) {
    const double centre = std::clamp((static_cast<double>(i) + 0.5) * step - 0.5, 0.0,
                                     static_cast<double>(input - 1));
    const double share = table.weights[2 * i + 1];
    const double sampled = static_cast<double>(table.positions[2 * i]) * (1 - share) +
                           static_cast<double>(table.positions[2 * i + 1]) * share;
    if (std::abs(sampled - centre) > 1e-6 || table.weights[2 * i] + share == 0) return false;
  }
  return true;
}

void PlanResize(Planner& planner, const sdk::Node& node) {
  const sdk::Shape& input = planner.Info(node.inputs[0]).shape;
  const std::vector<sdk::Resampling> tables = sdk::ResamplingOf(planner.CallOf(node));
  const auto all_are = [&](auto is_of_kind) {
    return !tables.empty() && input.size() <= 5 &&
           std::ranges::all_of(tables, [&](const sdk::Resampling& table) {
             return table.axis >= 2 && is_of_kind(table, input[table.axis]);
           });
  };
  const bool repeats = all_are(Repeats);
  if (!repeats && !all_are(Interpolates))
    return sdk::PortableKernels::Find(node)->plan(planner, node);

  const sdk::Axes order = sdk::ChannelsLast(input.size());
  const Tensor x = planner.Dense(planner.Stored(node.inputs[0]), order);
  const Tensor y = planner.New(x.type, planner.Info(node.outputs[0]).shape, order);
  const dnnl::algorithm algorithm =
      repeats ? dnnl::algorithm::resampling_nearest : dnnl::algorithm::resampling_linear;
  planner.AddPrimitive(
      dnnl::resampling_forward::primitive_desc(planner.engine(), dnnl::prop_kind::forward_inference,
                                               algorithm, DescOf(x), DescOf(y), Attributes()),
      {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}});
  planner.Set(node.outputs[0], y);
}

const KernelFamily kFamily{{"Resize", kFloat32, PlanResize}};

}  // namespace
}  // namespace tenon::onednn
