// Operators that copy their input into another arrangement.

#include "tenon/sdk/ops/arranging.h"

#include <cstring>
#include "plugins/cpu/eager.h"
#include "tenon/sdk/planning/tile_walk.h"

namespace tenon::cpu {
namespace {

// Where in an axis of this size a position outside it reads.
int64_t SourceOf(std::string_view mode, int64_t position, int64_t size) {
  if (mode == "edge" || size == 1) return std::clamp<int64_t>(position, 0, size - 1);
  const int64_t period = mode == "wrap" ? size : 2 * size - 2;
  const int64_t phase = (position % period + period) % period;
  return phase < size ? phase : period - phase;
}

// Fills the positions [begin, end) of one axis from the `size` that start at `first`.
void Extend(Planner& planner, const Tensor& y, size_t axis, std::string_view mode, int64_t first,
            int64_t size, int64_t begin, int64_t end) {
  const auto source = [&](int64_t position) {
    return first + SourceOf(mode, position - first, size);
  };
  while (begin < end) {
    const int64_t step = source(begin + 1) - source(begin);
    int64_t count = step == 0 ? end - begin : 1;
    while (begin + count < end && source(begin + count) == source(begin) + count * step) ++count;
    planner.Copy(
        y.With(y.layout.Slice(axis, source(begin), step == 0 ? 1 : count, step == 0 ? 1 : step)),
        y.With(y.layout.Slice(axis, begin, count)));
    begin += count;
  }
}

void PlanPad(Planner& planner, const sdk::Node& node) {
  const sdk::Shape pads = sdk::PadsOf(planner.CallOf(node));
  const std::string mode = node.String("mode", "constant");
  sdk::Require(mode == "constant" || mode == "edge" || mode == "reflect" || mode == "wrap",
               "mode '", mode, "' is unknown");
  Tensor x = planner.Raw(node.inputs[0]);
  const Tensor y = planner.New(x.type, planner.Info(node.outputs[0]).shape, x.layout.Order());
  planner.Set(node.outputs[0], y);
  const bool has_value =
      node.Input(2) != sdk::kNoValue && planner.Info(node.inputs[2]).count() == 1;
  const Tensor value = has_value
                           ? planner.Cast(planner.Reshape(planner.Raw(node.inputs[2]), {}), x.type)
                           : planner.Scalar(node.Float("value", 0), x.type);

  Tensor filled = y;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t dropped = std::max<int64_t>(-pads[axis], 0);
    const int64_t size = x.shape()[axis] - dropped + std::min<int64_t>(pads[x.rank() + axis], 0);
    if (size <= 0) {
      sdk::Require(mode == "constant", "axis ", axis, " has nothing to repeat");
      return planner.Copy(value, y);
    }
    x.layout = x.layout.Slice(axis, dropped, size);
    filled.layout = filled.layout.Slice(axis, pads[axis] + dropped, size);
  }
  planner.Copy(x, filled);
  for (size_t axis = x.rank(); axis-- > 0;) {
    const int64_t first = std::max<int64_t>(pads[axis], 0);
    const int64_t size = x.shape()[axis];
    filled.layout.offset -= first * filled.layout.strides[axis];
    filled.layout.shape[axis] = y.shape()[axis];
    filled.layout.strides[axis] = y.layout.strides[axis];
    for (const auto& [begin, end] :
         {std::pair{int64_t{0}, first}, {first + size, y.shape()[axis]}}) {
      mode == "constant"
          ? planner.Copy(value, filled.With(filled.layout.Slice(axis, begin, end - begin)))
          : Extend(planner, filled, axis, mode, first, size, begin, end);
    }
  }
}

void PlanTile(Planner& planner, const sdk::Node& node) {
  const Tensor x = planner.Raw(node.inputs[0]);
  const sdk::Shape& shape = planner.Info(node.outputs[0]).shape;
  sdk::Layout repeated{.offset = x.layout.offset};
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    repeated.shape.insert(repeated.shape.end(), {shape[axis] / x.shape()[axis], x.shape()[axis]});
    repeated.strides.insert(repeated.strides.end(), {0, x.layout.strides[axis]});
  }
  planner.Set(node.outputs[0], planner.Reshape(x.With(repeated), shape));
}

void PlanBlockShuffle(Planner& planner, const sdk::Node& node) {
  const auto [shape, order] = sdk::BlockShuffle(planner.CallOf(node));
  const Tensor split = planner.Reshape(planner.Raw(node.inputs[0]), shape);
  planner.Set(node.outputs[0], planner.Reshape(split.With(split.layout.Select(order)),
                                               planner.Info(node.outputs[0]).shape));
}

void PlanEyeLike(Planner& planner, const sdk::Node& node) {
  const sdk::TensorInfo& info = planner.Info(node.outputs[0]);
  const Tensor y = planner.New(info.type, info.shape);
  const int64_t shift = std::clamp(node.Int("k", 0), -info.shape[0], info.shape[1]);
  const int64_t row = std::max<int64_t>(-shift, 0);
  const int64_t column = std::max<int64_t>(shift, 0);
  planner.Copy(planner.Scalar(0, y.type), y);
  planner.Copy(planner.Scalar(1, y.type),
               y.With({{std::min(info.shape[0] - row, info.shape[1] - column)},
                       {info.shape[1] + 1},
                       row * info.shape[1] + column}));
  planner.Set(node.outputs[0], y);
}

void Trilu(const Eager& op) {
  const Array& x = op[0];
  const int64_t rows = x.shape.end()[-2];
  const int64_t columns = x.shape.back();
  const int64_t shift = op.Has(1) ? std::clamp(op[1].Int(), -rows, columns) : 0;
  const bool is_upper = op.node.Int("upper", 1) != 0;
  const size_t size = sdk::ElementSize(x.type);
  char* const y = op.Allocate<char>(0, x.type, x.shape);
  op.frame.pool.ForRanges(x.count() / columns, columns, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const size_t edge =
          std::clamp<int64_t>(row % rows + shift + (is_upper ? 0 : 1), 0, columns) * size;
      const size_t start = row * columns * size;
      std::memcpy(y + start, x.As<char>() + start, columns * size);
      std::memset(y + start + (is_upper ? 0 : edge), 0, is_upper ? edge : columns * size - edge);
    }
  });
}

void OneHot(const Eager& op) {
  const int64_t depth = op[1].Int();
  const int64_t inner =
      op[0].CountOf(sdk::NormalizeAxis(op.node.Int("axis", -1), op[0].rank() + 1), op[0].rank());
  const std::vector<int64_t> indices = op[0].Ints();
  sdk::VisitSize(sdk::ElementSize(op[2].type), [&]<class T>(T) {
    T* const y = op.Allocate<T>(0, op[2].type, {op[0].count(), depth});
    std::fill_n(y, op[0].count() * depth, op[2].As<T>()[0]);
    for (int64_t i = 0; i < std::ssize(indices); ++i) {
      const int64_t index =
          indices[i] < 0 && op.node.version >= 11 ? indices[i] + depth : indices[i];
      if (index >= 0 && index < depth)
        y[(i / inner * depth + index) * inner + i % inner] = op[2].As<T>()[1];
    }
  });
}

void ReverseSequence(const Eager& op) {
  const Array& x = op[0];
  const int64_t time_axis = op.node.Int("time_axis", 0);
  const size_t size = x.CountOf(2, x.rank()) * sdk::ElementSize(x.type);
  const std::vector<int64_t> lengths = op[1].Ints();
  char* const y = op.Allocate<char>(0, x.type, x.shape);
  for (int64_t item = 0; item < std::ssize(lengths); ++item) {
    const int64_t length = lengths[item];
    sdk::Require(length >= 0 && length <= x.shape[time_axis], "a sequence has length ", length,
                 " of ", x.shape[time_axis]);
    const auto place = [&](int64_t time) {
      return (time_axis == 0 ? time * x.shape[1] + item : item * x.shape[1] + time) * size;
    };
    for (int64_t time = 0; time < x.shape[time_axis]; ++time) {
      std::memcpy(y + place(time), x.As<char>() + place(time < length ? length - 1 - time : time),
                  size);
    }
  }
}

const KernelFamily kFamily{
    {"DepthToSpace", kWholeByteTypes, PlanBlockShuffle},
    {"EyeLike", kNumbers | sdk::kBool, PlanEyeLike},
    EagerKernel<OneHot>("OneHot", kNumbers),
    {"Pad", kWholeByteTypes, PlanPad},
    EagerKernel<ReverseSequence>("ReverseSequence", kWholeByteTypes),
    {"SpaceToDepth", kWholeByteTypes, PlanBlockShuffle},
    {"Tile", kWholeByteTypes, PlanTile},
    EagerKernel<Trilu>("Trilu", kWholeByteTypes),
};

}  // namespace
}  // namespace tenon::cpu
