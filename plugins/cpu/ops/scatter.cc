// Operators that write updates into a copy of their input.

#include <cstring>
#include "plugins/cpu/eager.h"
#include "tenon/sdk/ops/indexing.h"
#include "tenon/sdk/planning/tile_walk.h"

namespace tenon::cpu {
namespace {

// Slice i of the updates goes to the element starts[i], in order.
void Scatter(const Eager& op, const Array& updates, const std::vector<int64_t>& starts) {
  const Array& x = op[0];
  const size_t size = sdk::ElementSize(x.type);
  char* const y = op.Allocate<char>(0, x.type, x.shape);
  op.frame.pool.ForRanges(y != x.data ? x.count() : 0, 0, [&](int64_t begin, int64_t end) {
    std::memcpy(y + begin * size, x.As<char>() + begin * size, (end - begin) * size);
  });
  const int64_t width = starts.empty() ? 0 : updates.count() / std::ssize(starts);
  const auto apply = [&]<class T>(T /*type*/, const auto& combine) {
    const T* update = updates.As<T>();
    for (const int64_t start : starts) {
      for (T& target : std::span(reinterpret_cast<T*>(y) + start, width))
        target = combine(target, *update++);
    }
  };
  const std::string reduction = op.node.String("reduction", "none");
  if (reduction == "none") {
    return sdk::VisitSize(
        size, [&]<class T>(T type) { apply(type, [](T /*old*/, T update) { return update; }); });
  }
  sdk::VisitNumber(x.type, [&]<class T>(T type) {
    using enum sdk::Binary;
    const bool is_bool = x.type == TENON_BOOL;
    if (reduction == "max" || (is_bool && reduction == "add"))
      return apply(type, sdk::Apply<kMax, T>);
    if (reduction == "add") return apply(type, sdk::Apply<kAdd, T>);
    if (reduction == "mul") return apply(type, sdk::Apply<kMul, T>);
    sdk::Require(reduction == "min", "reduction '", reduction, "' is unknown");
    apply(type, sdk::Apply<kMin, T>);
  });
}

void ScatterElements(const Eager& op) {
  const int64_t axis = sdk::NormalizeAxis(op.node.Int("axis", 0), op[0].rank());
  sdk::Layout others{op[1].shape, sdk::Layout::Dense(op[0].shape).strides};
  const int64_t stride = std::exchange(others.strides[axis], 0);
  const int64_t size = op[0].shape[axis];
  std::vector<int64_t> starts = op[1].Ints();
  for (int64_t row = 0; row < std::ssize(starts); row += others.shape.back()) {
    const int64_t first = others.OffsetOf(row);
    for (int64_t i = 0; i < others.shape.back(); ++i) {
      starts[row + i] =
          first + i * others.strides.back() + sdk::CheckedIndex(starts[row + i], size) * stride;
    }
  }
  Scatter(op, op[2], starts);
}

void ScatterND(const Eager& op) {
  const sdk::Shape& shape = op[0].shape;
  const int64_t depth = op[1].shape.back();
  const int64_t width = op[0].CountOf(depth, shape.size());
  const std::vector<int64_t> indices = op[1].Ints();
  std::vector<int64_t> starts(indices.size() / depth);
  for (size_t i = 0; i < starts.size(); ++i) {
    for (int64_t axis = 0; axis < depth; ++axis) {
      starts[i] =
          starts[i] * shape[axis] + sdk::CheckedIndex(indices[i * depth + axis], shape[axis]);
    }
    starts[i] *= width;
  }
  Scatter(op, op[2], starts);
}

void TensorScatter(const Eager& op) {
  const Array& cache = op[0];
  const int64_t axis = sdk::NormalizeAxis(op.node.Int("axis", -2), cache.rank());
  const int64_t capacity = cache.shape[axis];
  const int64_t added = op[1].shape[axis];
  const bool wraps = op.node.String("mode", "linear") == "circular";
  const std::vector<int64_t> firsts =
      op.Has(2) ? op[2].Ints() : std::vector<int64_t>(cache.shape[0]);
  std::vector<int64_t> starts;
  for (int64_t row = 0; row < cache.CountOf(0, axis); ++row) {
    const int64_t first = firsts[row / cache.CountOf(1, axis)];
    sdk::Require(first >= 0 && (wraps || first <= capacity - added), added, " positions from ",
                 first, " do not fit a cache of ", capacity);
    for (int64_t i = 0; i < added; ++i) {
      starts.push_back((row * capacity + (first % capacity + i) % capacity) *
                       cache.CountOf(axis + 1, cache.rank()));
    }
  }
  Scatter(op, op[1], starts);
}

const KernelFamily kFamily{
    EagerKernel<ScatterElements, true>("Scatter", kWholeByteTypes),
    EagerKernel<ScatterElements, true>("ScatterElements", kWholeByteTypes),
    EagerKernel<ScatterND, true>("ScatterND", kWholeByteTypes),
    EagerKernel<TensorScatter, true>("TensorScatter", kWholeByteTypes),
};

}  // namespace
}  // namespace tenon::cpu
