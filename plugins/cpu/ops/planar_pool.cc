// Each plane is padded and then reduced along one axis after another, at every position. The
// result is picked from those.

#include "plugins/cpu/ops/planar_pool.h"

#include "tenon/sdk/planning/strided_copy.h"

namespace tenon::cpu {
namespace {

constexpr int64_t kMostPasses = 16;

// What each sum of a plane is divided by.
std::vector<float> Divisors(const std::vector<sdk::WindowAxis>& window, WindowOp op) {
  std::vector<float> divisors{1};
  for (const sdk::WindowAxis& axis : window) {
    for (const float outer : std::exchange(divisors, {})) {
      for (int64_t i = 0; i < axis.output; ++i) {
        const auto [first, last] = op == WindowOp::kAverage ? axis.Taps(i) : axis.PaddedTaps(i);
        divisors.push_back(outer * static_cast<float>(last - first));
      }
    }
  }
  return divisors;
}

struct PlanarStep {
  void operator()(const Frame& frame) const {
    const int64_t tasks = std::min(1 + planes * area / 8192, 4 * frame.pool.thread_count());
    frame.pool.For(tasks, [&](int64_t task, int64_t thread) {
      float* const own = frame[scratch] + 3 * area * thread;
      if (area != pixels) std::fill_n(own, area, divisors.empty() ? -INFINITY : 0);
      for (int64_t plane = planes * task / tasks; plane < planes * (task + 1) / tasks; ++plane)
        Pool(frame.simd, frame[x] + plane * pixels, own, frame[y] + plane * results);
    });
  }

  void Pool(const Simd& simd, const float* from, float* own, float* to) const {
    if (area != pixels) {
      pad.Run(from, own + corner, {});
      from = own;
    }
    int64_t count = area;
    for (size_t axis = 0; axis < window.size(); ++axis) {
      const int64_t step = window[axis].dilation * strides[axis];
      float* const next = own + (1 + axis % 2) * area;
      count -= (window[axis].kernel - 1) * step;
      simd.rows.reduce_columns(divisors.empty() ? sdk::Reduction::kMax : sdk::Reduction::kSum, from,
                               window[axis].kernel, step, count, next);
      from = next;
    }
    pick.Run(from, to, {});
    if (divisors.empty()) return;
    simd.elementwise.binary(sdk::Binary::kDiv, {to, 0, false}, {divisors.data(), 0, false}, to, 0,
                            1, results);
  }

  std::vector<sdk::WindowAxis> window;
  sdk::Shape strides;           // Of a padded plane.
  std::vector<float> divisors;  // None for a maximum.
  int64_t planes;
  int64_t pixels;
  int64_t area;  // With the padding.
  int64_t corner;
  int64_t results;
  sdk::StridedCopy pad;
  sdk::StridedCopy pick;
  Ref<const float> x;
  Ref<float> y;
  Ref<float> scratch;
};

}  // namespace

std::optional<Tensor> TryPlanarPool(Planner& planner, const sdk::Node& node, WindowOp op) {
  const Tensor x = planner.Input(node, 0);
  if (x.type != TENON_FLOAT32 || x.count() == 0 || !x.layout.IsDense()) return std::nullopt;
  const std::vector<sdk::WindowAxis> window = sdk::WindowOf(planner.CallOf(node));
  sdk::Shape padded;
  int64_t passes = 0;
  for (const sdk::WindowAxis& axis : window) {
    const int64_t reach = axis.Start(axis.output - 1) + (axis.kernel - 1) * axis.dilation + 1;
    padded.push_back(axis.pad_begin + std::max(axis.input, reach));
    passes += axis.kernel;
    if (passes > kMostPasses || padded.back() > 2 * axis.input) return std::nullopt;
  }
  const sdk::Shape& shape = planner.Info(node.outputs[0]).shape;
  const sdk::Shape strides = sdk::Layout::Dense(padded).strides;
  const sdk::Layout inside{{x.shape().begin() + 2, x.shape().end()}, strides};
  sdk::Layout picked{{shape.begin() + 2, shape.end()}, strides};
  int64_t corner = 0;
  for (size_t axis = 0; axis < window.size(); ++axis) {
    corner += window[axis].pad_begin * strides[axis];
    picked.strides[axis] *= window[axis].stride;
  }
  const int64_t area = sdk::ElementCount(padded);
  Tensor y = planner.New(TENON_FLOAT32, shape);
  planner.AddStep(PlanarStep{
      .window = window,
      .strides = strides,
      .divisors = op == WindowOp::kMax ? std::vector<float>{} : Divisors(window, op),
      .planes = shape[0] * shape[1],
      .pixels = sdk::ElementCount(inside.shape),
      .area = area,
      .corner = corner,
      .results = sdk::ElementCount(picked.shape),
      .pad = {sdk::Layout::Dense(inside.shape), inside, sizeof(float)},
      .pick = {picked, sdk::Layout::Dense(picked.shape), sizeof(float)},
      .x = planner.Use<const float>(x),
      .y = planner.Use<float>(y),
      .scratch =
          planner.Use<float>(planner.New(TENON_FLOAT32, {planner.thread_count(), 3, area}))});
  return y;
}

}  // namespace tenon::cpu
