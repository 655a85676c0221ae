// Operators that only rearrange their input. Each is written once, as a change of layout, and its
// shape rule and its evaluation follow from that.

#include <algorithm>
#include <numeric>

#include "tenon/sdk/operator.h"

namespace tenon::sdk {
namespace {

using Views = std::optional<std::vector<Layout>>;

Views Reshaped(const Layout& input, const Shape& target) {
  Require(ElementCount(target) == ElementCount(input.shape), "cannot reshape ", input.shape, " to ",
          target);
  std::optional<Layout> layout = input.Reshape(target);
  if (!layout) return std::nullopt;
  return {{std::move(*layout)}};
}

Views Identity(const Call& /*call*/, const Layout& input) { return {{input}}; }

Views Reshape(const Call& call, const Layout& input) {
  const Shape requested = call[1].Ints();
  Shape target = requested;
  if (call.node.Int("allowzero", 0) == 0) {
    for (size_t axis = 0; axis < target.size(); ++axis) {
      if (target[axis] != 0) continue;
      Require(axis < input.rank(), "the 0 in ", requested, " has no match in ", input.shape);
      target[axis] = input.shape[axis];
    }
  }
  if (const auto open = std::find(target.begin(), target.end(), -1); open != target.end()) {
    *open = 1;
    const int64_t rest = ElementCount(target);
    const int64_t count = ElementCount(input.shape);
    Require(rest != 0 && count % rest == 0, "cannot reshape ", input.shape, " to ", requested);
    *open = count / rest;
  }
  return Reshaped(input, target);
}

Views Flatten(const Call& call, const Layout& input) {
  int64_t axis = call.node.Int("axis", 1);
  if (axis != std::ssize(input.shape)) axis = NormalizeAxis(axis, input.rank());
  const Dims dims = input.shape;
  return Reshaped(input, {ElementCount(dims.first(axis)), ElementCount(dims.subspan(axis))});
}

Views Squeeze(const Call& call, const Layout& input) {
  const Axes axes = call.IntsFrom(1, "axes").value_or(Axes{});
  const std::vector<bool> listed = AxisMask(axes, input.rank());
  Shape target;
  for (size_t axis = 0; axis < input.rank(); ++axis) {
    const int64_t dim = input.shape[axis];
    Require(!listed[axis] || dim == 1, "cannot squeeze axis ", axis, " of ", input.shape);
    if (axes.empty() ? dim != 1 : !listed[axis]) target.push_back(dim);
  }
  return Reshaped(input, target);
}

Views Unsqueeze(const Call& call, const Layout& input) {
  const Axes axes = call.IntsFrom(1, "axes").value_or(Axes{});
  Shape target;
  auto dim = input.shape.begin();
  for (const bool is_new : AxisMask(axes, input.rank() + axes.size())) {
    target.push_back(is_new ? 1 : *dim++);
  }
  return Reshaped(input, target);
}

Views Transpose(const Call& call, const Layout& input) {
  const Axes all = AllAxes(input.rank());
  const Axes perm = call.node.Ints("perm", {all.rbegin(), all.rend()});
  Require(std::is_permutation(perm.begin(), perm.end(), all.begin(), all.end()), "perm ", perm,
          " is not an order of the axes of ", input.shape);
  return {{input.Select(perm)}};
}

Views Expand(const Call& call, const Layout& input) {
  return {{input.BroadcastTo(Broadcast(input.shape, call[1].Ints()))}};
}

Views Slice(const Call& call, const Layout& input) {
  const auto starts = call.IntsFrom(1, "starts").value_or(Shape{});
  const auto ends = call.IntsFrom(2, "ends").value_or(Shape{});
  const Axes axes = call.IntsFrom(3, "axes").value_or(AllAxes(starts.size()));
  const auto steps = call.IntsFrom(4, "steps").value_or(Shape(starts.size(), 1));
  Require(
      ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
      "starts ", starts, ", ends ", ends, ", axes ", axes, " and steps ", steps,
      " differ in length");
  AxisMask(axes, input.rank());

  Layout output = input;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = NormalizeAxis(axes[i], input.rank());
    const int64_t dim = input.shape[axis];
    Require(steps[i] != 0, "steps ", steps, " contain 0");
    if (dim == 0) continue;
    const int64_t step = std::clamp(steps[i], -dim, dim);
    const auto place = [&](int64_t index, int64_t lowest) {
      return std::clamp(index < 0 ? index + dim : index, lowest, step > 0 ? dim : dim - 1);
    };
    const int64_t start = place(starts[i], 0);
    const int64_t end = place(ends[i], step > 0 ? 0 : -1);
    const int64_t span = std::max<int64_t>(step > 0 ? end - start : start - end, 0);
    output = output.Slice(axis, start, DivideUp(span, std::abs(step)), step);
  }
  return {{output}};
}

Views Split(const Call& call, const Layout& input) {
  const int64_t axis = NormalizeAxis(call.node.Int("axis", 0), input.rank());
  const int64_t dim = input.shape[axis];
  const int64_t parts = std::ssize(call.node.outputs);
  Shape sizes = call.IntsFrom(1, "split").value_or(Shape{});
  if (sizes.empty()) {
    sizes.assign(parts, DivideUp(dim, parts));
    if (call.node.version >= 18) sizes.back() = dim - sizes.front() * (parts - 1);
  }
  const bool in_range = std::all_of(sizes.begin(), sizes.end(),
                                    [&](int64_t size) { return 0 <= size && size <= dim; });
  Require(std::ssize(sizes) == parts && in_range && std::reduce(sizes.begin(), sizes.end()) == dim,
          "cannot split axis ", axis, " of ", input.shape, " into ", parts, " parts of ", sizes);
  std::vector<Layout> outputs;
  int64_t start = 0;
  for (const int64_t size : sizes) {
    outputs.push_back(input.Slice(axis, start, size));
    start += size;
  }
  return outputs;
}

template <Views (*kView)(const Call&, const Layout&)>
constexpr Operator View(std::string_view op_type, int64_t oldest_version, uint32_t shape_operands) {
  constexpr auto kOfDense = [](const Call& call) {
    return kView(call, Layout::Dense(call[0].shape)).value_or(std::vector<Layout>{});
  };
  return {.op_type = op_type,
          .oldest_version = oldest_version,
          .infer =
              [](const Call& call) {
                Outputs outputs;
                for (Layout& layout : decltype(kOfDense){}(call)) {
                  outputs.push_back({call[0].type, std::move(layout.shape)});
                }
                return outputs;
              },
          .shape_operands = shape_operands,
          .evaluate =
              [](const Call& call, const TensorInfo& output) {
                const std::vector<int64_t> input = call[0].Ints();
                const Layout layout = decltype(kOfDense){}(call).front();
                std::vector<int64_t> values(output.count());
                for (int64_t i = 0; i < std::ssize(values); ++i) {
                  values[i] = input[layout.OffsetOf(i)];
                }
                return values;
              },
          .view = kView};
}

const OperatorFamily kViewsFamily{
    View<Expand>("Expand", 8, 0b10),       View<Flatten>("Flatten", 1, 0),
    View<Identity>("Identity", 1, 0),      View<Reshape>("Reshape", 5, 0b10),
    View<Slice>("Slice", 1, 0b11110),      View<Split>("Split", 2, 0b10),
    View<Squeeze>("Squeeze", 1, 0b10),     View<Transpose>("Transpose", 1, 0),
    View<Unsqueeze>("Unsqueeze", 1, 0b10),
};

}  // namespace
}  // namespace tenon::sdk
