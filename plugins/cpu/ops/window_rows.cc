#include "plugins/cpu/ops/window_rows.h"

namespace tenon::cpu {

Tensor PaddedInput(Planner& planner, const Tensor& x, const std::vector<sdk::WindowAxis>& window,
                   const Tensor& zero) {
  const sdk::Axes order = sdk::ChannelsLast(x.rank());
  sdk::Shape shape = x.shape();
  for (size_t i = 0; i < window.size(); ++i)
    shape[2 + i] += window[i].pad_begin + window[i].pad_end;
  if (shape == x.shape()) return planner.Dense(x, order);

  Tensor padded = planner.New(x.type, shape, order);
  sdk::Layout inside = padded.layout;
  for (size_t i = 0; i < window.size(); ++i) {
    const sdk::WindowAxis& axis = window[i];
    planner.Copy(zero, padded.With(inside.Slice(2 + i, 0, axis.pad_begin)));
    planner.Copy(zero, padded.With(inside.Slice(2 + i, axis.pad_begin + axis.input, axis.pad_end)));
    inside = inside.Slice(2 + i, axis.pad_begin, axis.input);
  }
  planner.Copy(x, padded.With(inside));
  return padded;
}

sdk::Layout GroupResults(const sdk::Shape& shape, int64_t groups) {
  const int64_t channels = shape[1];
  return {{groups, sdk::ElementCount(shape) / channels, channels / groups},
          {channels / groups, channels, 1}};
}

sdk::Layout GroupMatrices(const sdk::Node& node, const sdk::Layout& weights) {
  const int64_t groups = sdk::ConvGroups(node);
  sdk::Require(weights.rank() >= 3 && groups >= 1 && weights.shape[0] % groups == 0, "the weights ",
               weights.shape, " do not fit group ", groups);
  sdk::Axes order = sdk::ChannelsLast(weights.rank());
  std::rotate(order.begin(), order.begin() + 1, order.end());
  sdk::Layout matrices = weights.Select(order);
  matrices.shape.back() /= groups;
  matrices.shape.insert(matrices.shape.begin(), groups);
  matrices.strides.insert(matrices.strides.begin(),
                          matrices.shape.back() * matrices.strides.back());
  return matrices;
}

sdk::Layout WindowRows(const sdk::Layout& x, const std::vector<sdk::WindowAxis>& window,
                       int64_t groups) {
  const int64_t channels = x.shape[1] / groups;
  sdk::Layout rows{{groups, x.shape[0]}, {channels, x.strides[0]}, x.offset};
  const auto add_axis = [&](int64_t size, int64_t step, int64_t stride) {
    rows.shape.push_back(size);
    rows.strides.push_back(size > 1 ? step * stride : 0);
  };
  for (size_t i = 0; i < window.size(); ++i)
    add_axis(window[i].output, window[i].stride, x.strides[2 + i]);
  for (size_t i = 0; i < window.size(); ++i)
    add_axis(window[i].kernel, window[i].dilation, x.strides[2 + i]);
  add_axis(channels, 1, 1);
  return rows;
}

}  // namespace tenon::cpu
