// Pools, and the operators that undo a window.

#include <numeric>
#include <ranges>

#include "plugins/cpu/eager.h"
#include "plugins/cpu/ops/planar_pool.h"
#include "plugins/cpu/ops/sliding.h"
#include "tenon/sdk/ops/indexing.h"

namespace tenon::cpu {
namespace {

using Window = std::span<const sdk::WindowAxis>;

int64_t CountOf(Window window, int64_t sdk::WindowAxis::* size) {
  sdk::Shape shape;
  for (const sdk::WindowAxis& axis : window) shape.push_back(axis.*size);
  return sdk::ElementCount(shape);
}

// Calls `visit(tap, pixel)` for each tap of an output position that falls on the input. All three
// count in row-major order, and the last two numbers are for the recursion.
template <class Visitor>
void ForTaps(Window window, int64_t position, const Visitor& visit, int64_t tap = 0,
             int64_t pixel = 0) {
  if (window.empty()) return visit(tap, pixel);
  int64_t inner = 1;
  for (const sdk::WindowAxis& rest : window.subspan(1)) inner *= rest.output;
  const sdk::WindowAxis& axis = window.front();
  const auto [first, last] = axis.Taps(position / inner);
  for (int64_t i = first; i < last; ++i) {
    ForTaps(window.subspan(1), position % inner, visit, tap * axis.kernel + i,
            pixel * axis.input + axis.Start(position / inner) + i * axis.dilation);
  }
}

int64_t InColumnOrder(Window window, int64_t pixel) {
  int64_t index = 0;
  for (const sdk::WindowAxis& axis : std::views::reverse(window)) {
    index = index * axis.input + pixel % axis.input;
    pixel /= axis.input;
  }
  return index;
}

// For any type, rank and kind.
void PoolPlainly(const Eager& op, Window window) {
  const int64_t pixels = CountOf(window, &sdk::WindowAxis::input);
  const sdk::Shape shape{op[0].CountOf(0, 2), CountOf(window, &sdk::WindowAxis::output)};
  const bool is_max = op.node.Is("MaxPool");
  const bool is_norm = op.node.Is("LpPool");
  const bool counts_padding = sdk::AverageCountsPadding(op.node);
  const bool is_by_columns = op.node.Int("storage_order", 0) != 0;
  const auto power = static_cast<double>(op.node.Int("p", 2));
  const std::vector<double> x = op[0].Doubles();
  const std::span y = op.Zeros(shape);
  auto* const indices = op.Allocate<int64_t>(1, TENON_INT64, shape);
  op.frame.pool.ForRanges(std::ssize(y), 16, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t first = i / shape[1] * pixels;
      double result = is_max ? -HUGE_VAL : 0;
      double taps = 0;
      int64_t best = 0;
      ForTaps(window, i % shape[1], [&](int64_t /*tap*/, int64_t pixel) {
        const double value = x[first + pixel];
        if (!is_max) {
          result += !is_norm     ? value
                    : power == 2 ? value * value
                                 : std::pow(std::abs(value), power);
        }
        if (is_max && (taps == 0 || value > result || std::isnan(value)))
          std::tie(result, best) = std::pair{value, pixel};
        ++taps;
      });
      if (counts_padding) taps = 1;
      for (int64_t rest = i, axis = std::ssize(window); counts_padding && axis-- > 0;
           rest /= window[axis].output) {
        const auto [low, high] = window[axis].PaddedTaps(rest % window[axis].output);
        taps *= static_cast<double>(high - low);
      }
      y[i] = is_max ? result : is_norm ? std::pow(result, 1 / power) : result / taps;
      indices[i] = first + (is_by_columns && best != 0 ? InColumnOrder(window, best) : best);
    }
  });
  op.Return(0, op[0].type, shape, y);
}

void PlanPool(Planner& planner, const sdk::Node& node) {
  const std::vector<sdk::WindowAxis> window = sdk::WindowOf(planner.CallOf(node));
  const sdk::ElementType type = planner.Info(node.outputs[0]).type;
  if (node.Is("LpPool") || node.Output(1) != sdk::kNoValue || window.size() > kMaxSlidingAxes ||
      type == TENON_FLOAT64) {
    return PlanEager(planner, node, [window](const Eager& op) { PoolPlainly(op, window); });
  }
  const WindowOp op = node.Is("MaxPool")                ? WindowOp::kMax
                      : sdk::AverageCountsPadding(node) ? WindowOp::kAverageWithPadding
                                                        : WindowOp::kAverage;
  const std::optional<Tensor> planar = TryPlanarPool(planner, node, op);
  planner.Set(
      node.outputs[0],
      planner.Cast(planar ? *planar
                          : PlanSliding(planner, node,
                                        planner.Cast(planner.Input(node, 0), TENON_FLOAT32), op),
                   type));
}

// The window that a pool with the node's attributes has on these images.
std::vector<sdk::WindowAxis> WindowOn(const sdk::Node& node, sdk::Shape image,
                                      const sdk::Shape& kernel) {
  sdk::Node pool{.op_type = "MaxPool", .inputs = {0}, .attributes = {{"kernel_shape", kernel}}};
  pool.attributes.insert(pool.attributes.end(), node.attributes.begin(), node.attributes.end());
  image.insert(image.begin(), 2, 1);
  sdk::ElementCount(image);
  return sdk::WindowOf({pool, std::array{sdk::TensorInfo{TENON_FLOAT32, image}}});
}

void Col2Im(const Eager& op) {
  sdk::Shape shape = op[1].Ints();
  const std::vector<sdk::WindowAxis> window = WindowOn(op.node, shape, op[2].Ints());
  const int64_t taps = CountOf(window, &sdk::WindowAxis::kernel);
  const int64_t blocks = CountOf(window, &sdk::WindowAxis::output);
  const int64_t pixels = sdk::ElementCount(shape);
  const sdk::Shape& given = op[0].Shaped({-1, -1, blocks}).shape;
  sdk::Require(given[1] % taps == 0, "the input ", given, " does not hold blocks of ", taps);
  shape.insert(shape.begin(), {given[0], given[1] / taps});
  const std::vector<double> x = op[0].Doubles();
  const std::span y = op.Zeros(shape);
  op.frame.pool.ForRanges(shape[0] * shape[1], blocks * taps, [&](int64_t begin, int64_t end) {
    for (int64_t plane = begin; plane < end; ++plane) {
      for (int64_t block = 0; block < blocks; ++block) {
        ForTaps(window, block, [&](int64_t tap, int64_t pixel) {
          y[plane * pixels + pixel] += x[(plane * taps + tap) * blocks + block];
        });
      }
    }
  });
  op.Return(0, op[0].type, shape, y);
}

void MaxUnpool(const Eager& op) {
  const sdk::Shape kernel = op.node.Ints("kernel_shape");
  const sdk::Shape strides = op.node.Ints("strides", sdk::Shape(kernel.size(), 1));
  const sdk::Shape pads = op.node.Ints("pads", sdk::Shape(2 * kernel.size()));
  WindowOn(op.node, kernel, kernel);  // Checks those lists.
  sdk::Shape pooled = op[0].Shaped(sdk::Shape(2 + kernel.size(), -1)).shape;
  for (size_t i = 0; i < kernel.size(); ++i) {
    pooled[2 + i] = sdk::ElementCount(sdk::Shape{pooled[2 + i], strides[i]}) - strides[i] +
                    kernel[i] - pads[i] - pads[kernel.size() + i];
  }
  // The indices count within the shape that the attributes give, which lies in a corner of the
  // result.
  const sdk::Shape shape = op.Has(2) ? op[2].Ints() : pooled;
  sdk::Require(std::ranges::equal(pooled, shape, std::less_equal<>()), "output_shape ", shape,
               " is smaller than ", pooled);
  const std::span y = op.Zeros(shape);
  const sdk::Layout corner{pooled, sdk::Layout::Dense(shape).strides};
  const int64_t count = sdk::ElementCount(pooled);
  const std::vector<double> x = op[0].Doubles();
  const std::vector<int64_t> indices = op[1].Shaped(op[0].shape).Ints();
  for (size_t i = 0; i < x.size(); ++i)
    y[corner.OffsetOf(sdk::CheckedIndex(indices[i], count))] = x[i];
  op.Return(0, op[0].type, shape, y);
}

const KernelFamily kFamily{
    {"AveragePool", kReals, PlanPool},
    EagerKernel<Col2Im>("Col2Im", kNumbers),
    {"LpPool", kReals, PlanPool},
    {"MaxPool", kReals | sdk::SetOf(TENON_INT8, TENON_UINT8), PlanPool},
    EagerKernel<MaxUnpool>("MaxUnpool", kReals),
};

}  // namespace
}  // namespace tenon::cpu
