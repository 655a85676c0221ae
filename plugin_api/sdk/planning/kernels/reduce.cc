#include "tenon/sdk/planning/kernels/reduce.h"

#include <algorithm>
#include <limits>

#include "tenon/sdk/planning/kernel.h"

namespace tenon::sdk {
namespace {

// Nothing if the reduced axes are not neighbours in this order.
std::optional<Extents> ExtentsIn(Dims order, Dims shape, const std::vector<bool>& reduced) {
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

template <Binary kOp, class T>
T Fold(const T* x, Extents size, T result) {
  for (int64_t i = 0; i < size.reduced; ++i) result = Apply<kOp>(result, x[i * size.inner]);
  return result;
}

template <class T>
T ReduceOne(Reduction op, const T* x, Extents size) {
  using Limits = std::numeric_limits<T>;
  if (op == Reduction::kMax) {
    return Fold<Binary::kMax, T>(x, size,
                                 Limits::has_infinity ? -Limits::infinity() : Limits::min());
  }
  if (op == Reduction::kMin) {
    return Fold<Binary::kMin, T>(x, size,
                                 Limits::has_infinity ? Limits::infinity() : Limits::max());
  }
  if (op == Reduction::kProduct) return Fold<Binary::kMul, T>(x, size, 1);
  const T sum = Fold<Binary::kAdd, T>(x, size, 0);
  if (op == Reduction::kSum) return sum;
  return Convert<T>(static_cast<long double>(sum) / size.reduced);
}

void PlanReduce(Planner& planner, const Node& node) {
  const TensorInfo& info = planner.Info(node.outputs[0]);
  const Tensor y = ReduceAxes(planner, ReductionOf(node), planner.Stored(node.inputs[0]),
                              ReducedAxes(planner.CallOf(node)));
  planner.Set(node.outputs[0], planner.Reshape(y, info.shape));
}

const PortableKernels kReduceKernels{
    {"GlobalAveragePool", kFloat32, PlanReduce}, {"GlobalMaxPool", kFloat32, PlanReduce},
    {"ReduceMax", kNumbers, PlanReduce},         {"ReduceMean", kNumbers, PlanReduce},
    {"ReduceMin", kNumbers, PlanReduce},         {"ReduceSum", kNumbers, PlanReduce},
};

}  // namespace

Tensor ReduceAxes(Planner& planner, Reduction op, const Tensor& input,
                  const std::vector<bool>& reduced) {
  Axes order = input.layout.Order();
  std::optional<Extents> extents = ExtentsIn(order, input.shape(), reduced);
  while (!extents) {
    std::stable_partition(order.begin(), order.end(), [&](int64_t axis) { return !reduced[axis]; });
    extents = ExtentsIn(order, input.shape(), reduced);
  }
  Shape shape = input.shape();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (reduced[axis]) shape[axis] = 1;
  }

  const Tensor x = planner.Dense(input, order);
  Tensor y = planner.New(WideType(input.type), shape, order);
  planner.Reduce(op, *extents, x, y);
  return y;
}

void Planner::Reduce(Reduction op, const Extents& extents, const Tensor& x, const Tensor& y) {
  const Tensor input = Cast(x, y.type);
  VisitNumber(y.type, [&]<class T>(T) {
    AddStep([op, size = extents, from = Use<const T>(input), to = Use<T>(y)](const Frame& frame) {
      frame.pool.ForRanges(size.outer * size.inner, size.reduced, [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) {
          const int64_t first = i / size.inner * size.reduced * size.inner + i % size.inner;
          frame[to][i] = ReduceOne(op, frame[from] + first, size);
        }
      });
    });
  });
}
}  // namespace tenon::sdk
