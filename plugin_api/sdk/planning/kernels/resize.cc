// Resize, one axis at a time.

#include "tenon/sdk/ops/resize.h"

#include <algorithm>

#include "tenon/sdk/planning/kernel.h"

namespace tenon::sdk {
namespace {

// Makes `width` neighbouring elements of one output position.
void Blend(const Resampling& table, int64_t position, const float* x, float* __restrict y,
           int64_t width, float outside) {
  bool is_first = true;
  for (int64_t tap = position * table.taps; tap < (position + 1) * table.taps; ++tap) {
    const auto weight = static_cast<float>(table.weights[tap]);
    if (weight == 0) continue;  // It would turn a neighbour's infinity into NaN.
    const float* __restrict from = x + table.positions[tap] * width;
    if (std::exchange(is_first, false)) {
      for (int64_t i = 0; i < width; ++i) y[i] = weight * from[i];
    } else {
      for (int64_t i = 0; i < width; ++i) y[i] += weight * from[i];
    }
  }
  if (is_first) std::fill_n(y, width, outside);
}

void PlanResize(Planner& planner, const Node& node) {
  Tensor x = planner.Input(node, 0);
  for (Resampling& resampling : ResamplingInOrder(planner.CallOf(node), x.layout)) {
    const Axes order = x.layout.Order();
    x = planner.Dense(x, order);
    Shape shape = x.shape();
    shape[resampling.axis] = resampling.output;
    const Tensor y = planner.New(TENON_FLOAT32, shape, order);
    planner.Resample(std::move(resampling), ExtrapolationValue(node), x, y);
    x = y;
  }
  planner.Set(node.outputs[0], x);
}

const PortableKernels kResizeKernels{{"Resize", kFloat32, PlanResize},
                                     {"Upsample", kFloat32, PlanResize}};

}  // namespace

void Planner::Resample(Resampling table, float outside, const Tensor& x, const Tensor& y) {
  const int64_t length = x.shape()[table.axis];
  const int64_t width = x.layout.strides[table.axis];
  AddStep([length, width, outside, table = std::move(table), rows = y.count() / width,
           from = Use<const float>(x), to = Use<float>(y)](const Frame& frame) {
    frame.pool.ForRanges(rows, width * table.taps, [&](int64_t begin, int64_t end) {
      const float* source = frame[from] + begin / table.output * length * width;
      float* target = frame[to] + begin * width;
      for (int64_t row = begin, position = begin % table.output; row < end;
           ++row, target += width) {
        Blend(table, position, source, target, width, outside);
        if (++position != table.output) continue;
        position = 0;
        source += length * width;
      }
    });
  });
}

}  // namespace tenon::sdk
