#include "tenon/sdk/ops/reduce.h"

#include <algorithm>
#include <limits>

#include "plugins/cpu/kernel.h"

namespace tenon::cpu {
namespace {

// A dense tensor as [outer, reduced, inner].
struct Extents {
  int64_t outer = 1;
  int64_t reduced = 1;
  int64_t inner = 1;
};

// Nothing if the reduced axes are not neighbours in this order.
std::optional<Extents> ExtentsIn(sdk::Dims order, sdk::Dims shape,
                                 const std::vector<bool>& reduced) {
  Extents extents;
  for (const int64_t axis : order) {
    if (shape[axis] == 1) continue;
    if (reduced[axis] && extents.inner != 1) return std::nullopt;
    (reduced[axis]          ? extents.reduced
     : extents.reduced == 1 ? extents.outer
                            : extents.inner) *= shape[axis];
  }
  return extents;
}

void ReduceFloats(const Frame& frame, sdk::Reduction op, Extents size, const float* x, float* y) {
  if (size.inner == 1) {
    frame.pool.ForRanges(size.outer, size.reduced, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        y[row] = frame.simd.rows.reduce_row(op, x + row * size.reduced, size.reduced);
      }
    });
    return;
  }
  // Strips as wide as possible read memory in long runs, and whole cache lines keep threads apart.
  constexpr int64_t kLine = 16;
  const int64_t wanted = sdk::DivideUp(frame.pool.thread_count(), size.outer);
  const int64_t width = sdk::RoundUp(sdk::DivideUp(size.inner, wanted), kLine);
  const int64_t strips = sdk::DivideUp(size.inner, width);
  frame.pool.ForRanges(size.outer * strips, size.reduced * width, [&](int64_t begin, int64_t end) {
    for (int64_t strip = begin; strip < end; ++strip) {
      const int64_t outer = strip / strips;
      const int64_t column = strip % strips * width;
      frame.simd.rows.reduce_columns(op, x + outer * size.reduced * size.inner + column,
                                     size.reduced, size.inner, std::min(width, size.inner - column),
                                     y + outer * size.inner + column);
    }
  });
}

template <sdk::Binary kOp, class T>
T Fold(const T* x, Extents size, T result) {
  for (int64_t i = 0; i < size.reduced; ++i) result = sdk::Apply<kOp>(result, x[i * size.inner]);
  return result;
}

template <class T>
T ReduceOne(sdk::Reduction op, const T* x, Extents size) {
  using Limits = std::numeric_limits<T>;
  if (op == sdk::Reduction::kMax) {
    return Fold<sdk::Binary::kMax, T>(x, size,
                                      Limits::has_infinity ? -Limits::infinity() : Limits::min());
  }
  if (op == sdk::Reduction::kMin) {
    return Fold<sdk::Binary::kMin, T>(x, size,
                                      Limits::has_infinity ? Limits::infinity() : Limits::max());
  }
  const T sum = Fold<sdk::Binary::kAdd, T>(x, size, 0);
  if (op == sdk::Reduction::kSum) return sum;
  return sdk::Convert<T>(static_cast<long double>(sum) / size.reduced);
}

void PlanReduce(Planner& planner, const sdk::Node& node) {
  const std::vector<bool> reduced = sdk::ReducedAxes(planner.CallOf(node));
  const Tensor input = planner.Input(node, 0);
  sdk::Axes order = input.layout.Order();
  std::optional<Extents> extents = ExtentsIn(order, input.shape(), reduced);
  while (!extents) {
    std::stable_partition(order.begin(), order.end(), [&](int64_t axis) { return !reduced[axis]; });
    extents = ExtentsIn(order, input.shape(), reduced);
  }
  sdk::Shape shape = input.shape();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (reduced[axis]) shape[axis] = 1;
  }

  const Tensor x = planner.Dense(input, order);
  const Tensor y = planner.New(x.type, shape, order);
  sdk::VisitNumber(x.type, [&]<class T>(T) {
    planner.AddStep([op = sdk::ReductionOf(node), size = *extents, from = planner.Use<const T>(x),
                     to = planner.Use<T>(y)](const Frame& frame) {
      if constexpr (std::is_same_v<T, float>) {
        ReduceFloats(frame, op, size, frame[from], frame[to]);
      } else {
        frame.pool.ForRanges(
            size.outer * size.inner, size.reduced, [&](int64_t begin, int64_t end) {
              for (int64_t i = begin; i < end; ++i) {
                const int64_t first = i / size.inner * size.reduced * size.inner + i % size.inner;
                frame[to][i] = ReduceOne(op, frame[from] + first, size);
              }
            });
      }
    });
  });
  planner.Set(node.outputs[0], planner.Reshape(y, planner.Info(node.outputs[0]).shape));
}

const KernelFamily kFamily{
    {"GlobalAveragePool", kFloat32, PlanReduce}, {"GlobalMaxPool", kFloat32, PlanReduce},
    {"ReduceMax", sdk::kNumbers, PlanReduce},    {"ReduceMean", sdk::kNumbers, PlanReduce},
    {"ReduceMin", sdk::kNumbers, PlanReduce},    {"ReduceSum", sdk::kNumbers, PlanReduce},
};

}  // namespace
}  // namespace tenon::cpu
