// ConvTranspose as one product per tap, each added into the output where that tap lands.

#include <algorithm>

#include "plugins/cpu/kernel.h"
#include "plugins/cpu/ops/matmul.h"
#include "plugins/cpu/ops/product.h"
#include "plugins/cpu/ops/window_rows.h"

namespace tenon::cpu {
namespace {

// From [inputs, outputs of a group, taps...] to one matrix per tap and group.
sdk::Layout TapMatrices(const sdk::Node& node, const sdk::Layout& weights) {
  const int64_t groups = sdk::ConvGroups(node);
  sdk::Require(weights.rank() >= 3 && groups >= 1 && weights.shape[0] % groups == 0, "the weights ",
               weights.shape, " do not fit group ", groups);
  sdk::Axes order = sdk::AllAxes(weights.rank());
  std::rotate(order.begin(), order.begin() + 2, order.end());
  sdk::Layout source = weights.Select(order);
  const int64_t inputs = source.shape.end()[-2] /= groups;
  source.shape.insert(source.shape.end() - 2, groups);
  source.strides.insert(source.strides.end() - 2, inputs * source.strides.end()[-2]);
  return source;
}

Packing PackTaps(const Simd& simd, const sdk::Node& node, const sdk::Layout& weights) {
  return Packing::Panels(simd.gemm, TapMatrices(node, weights), weights.rank() - 1);
}

// Adds `terms` to the part of `y` that they reach through one tap.
void AddTap(Planner& planner, std::span<const sdk::WindowAxis> window, sdk::Dims tap, Tensor terms,
            Tensor y) {
  for (size_t i = 0; i < window.size(); ++i) {
    const sdk::WindowAxis& axis = window[i];
    const int64_t start = axis.Start(0) + tap[i] * axis.dilation;
    const auto positions_before = [&](int64_t edge) {
      return std::min(sdk::DivideUp(std::max<int64_t>(edge - start, 0), axis.stride), axis.output);
    };
    const int64_t first = positions_before(0);
    const int64_t count = positions_before(axis.input) - first;
    if (count <= 0) return;
    terms.layout = terms.layout.Slice(2 + i, first, count);
    y.layout = y.layout.Slice(2 + i, start + first * axis.stride, count, axis.stride);
  }
  planner.CombineInto(sdk::Binary::kAdd, y, terms, y);
}

void PlanConvTranspose(Planner& planner, const sdk::Node& node) {
  const std::vector<sdk::WindowAxis> window = sdk::WindowOf(planner.CallOf(node));
  const sdk::Axes order = sdk::ChannelsLast(window.size() + 2);
  const Tensor x = planner.Dense(planner.Input(node, 0), order);
  const bool is_packed = x.type == TENON_FLOAT32;
  Tensor weights = is_packed ? planner.Packed(node) : planner.Input(node, 1);
  if (!is_packed) weights.layout = TapMatrices(node, weights.layout);
  const int64_t groups = sdk::ConvGroups(node);

  // The vector loops need neighbouring channels, so a lone one gets a twin that is dropped.
  sdk::Shape shape = planner.Info(node.outputs[0]).shape;
  const int64_t outputs = std::exchange(shape[1], std::max<int64_t>(shape[1], 2));
  const Tensor y = planner.New(x.type, shape, order);
  sdk::Shape per_channel(window.size() + 1, 1);
  per_channel[0] = outputs;
  planner.Copy(node.Input(2) != sdk::kNoValue ? planner.Reshape(planner.Input(node, 2), per_channel)
                                              : planner.Scalar(0, x.type),
               y);

  sdk::Shape terms_shape = x.shape();
  terms_shape[1] = outputs;
  const Tensor terms = planner.New(x.type, terms_shape, order);
  const int64_t inputs = x.shape()[1];
  const Tensor a = x.With({{groups, terms.count() / outputs, inputs / groups},
                           {inputs / groups, inputs, 1},
                           x.layout.offset});
  const Tensor c = terms.With(GroupResults(terms_shape, groups));
  sdk::Layout taps = weights.layout.SelectRange(0, window.size());
  for (int64_t index = 0; index < sdk::ElementCount(taps.shape); ++index) {
    Tensor b = weights.With(weights.layout.SelectRange(window.size(), weights.rank()));
    b.layout.offset = taps.OffsetOf(index);
    if (is_packed) {
      PlanProduct(planner, {.a = a, .row_rank = 1, .b = b, .c = c});
    } else {
      planner.Copy(Multiply(planner, a, b), c);
    }
    sdk::Shape tap(window.size());
    for (int64_t axis = std::ssize(tap), rest = index; axis-- > 0; rest /= taps.shape[axis])
      tap[axis] = rest % taps.shape[axis];
    AddTap(planner, window, tap, terms, y);
  }
  planner.Set(node.outputs[0], y.With(y.layout.Slice(1, 0, outputs)));
}

const KernelFamily kFamily{
    {.op_type = "ConvTranspose",
     .types = kReals,
     .plan = PlanConvTranspose,
     .typed_inputs = 0b11,
     .packer = {PackTaps}},
};

}  // namespace
}  // namespace tenon::cpu
