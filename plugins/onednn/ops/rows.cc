// The planner's loops over rows: reductions and normalisation.

#include <cmath>

#include "plugins/onednn/planner.h"

namespace tenon::onednn {
namespace {

using dnnl::algorithm;
using dnnl::prop_kind;

Desc RowsOf(const Tensor& tensor, int64_t width) {
  return DescOf(tensor.type, sdk::Layout::Dense({tensor.count() / width, width}));
}

// oneDNN's reductions are quick only along the innermost axis. Along another, a pool does the same.
dnnl::primitive_desc DescribeReduction(const dnnl::engine& engine, sdk::Reduction op,
                                       const sdk::Extents& size, const Tensor& x, const Tensor& y) {
  using enum sdk::Reduction;
  if (size.inner == 1) {
    const algorithm kind = op == kSum    ? algorithm::reduction_sum
                           : op == kMean ? algorithm::reduction_mean
                           : op == kMax  ? algorithm::reduction_max
                                         : algorithm::reduction_min;
    return dnnl::reduction::primitive_desc(engine, kind, RowsOf(x, size.reduced), RowsOf(y, 1), 0,
                                           0, Attributes(), /*allow_empty=*/true);
  }
  if (op != kMean && op != kSum) return {};
  const auto image = [&](const Tensor& tensor, int64_t height) {
    return DescOf(tensor.type,
                  sdk::Layout::Dense({size.outer, size.inner, height, 1}, sdk::Axes{0, 2, 3, 1}));
  };
  dnnl::post_ops scaling;
  if (op == kSum)
    scaling.append_eltwise(algorithm::eltwise_linear, static_cast<float>(size.reduced), 0);
  return dnnl::pooling_forward::primitive_desc(
      engine, prop_kind::forward_inference, algorithm::pooling_avg_include_padding,
      image(x, size.reduced), image(y, 1), {1, 1}, {size.reduced, 1}, {0, 0}, {0, 0}, {0, 0},
      Attributes(scaling), /*allow_empty=*/true);
}

}  // namespace

void Planner::Reduce(sdk::Reduction op, const sdk::Extents& extents, const Tensor& x,
                     const Tensor& y) {
  if (y.type == TENON_FLOAT32 && extents.reduced > 1) {
    for (const bool widens : {false, true}) {
      const Tensor input = widens ? Cast(x, TENON_FLOAT32) : x;
      const dnnl::primitive_desc descriptor = DescribeReduction(engine(), op, extents, input, y);
      if (IsFast(descriptor))
        return AddPrimitive(descriptor, {{DNNL_ARG_SRC, input}, {DNNL_ARG_DST, y}});
    }
  }
  sdk::Planner::Reduce(op, extents, x, y);
}

void Planner::Normalize(const sdk::RowNorm& rows) {
  using Flags = dnnl::normalization_flags;
  std::vector<Operand> operands{{DNNL_ARG_SRC, rows.x}, {DNNL_ARG_DST, rows.y}};
  if (rows.width == 0) {
    for (const auto& statistic : {rows.mean, rows.inverse_deviation}) {
      if (statistic) Copy(Scalar(NAN), *statistic);
    }
    return;
  }
  if (rows.scale) operands.push_back({DNNL_ARG_SCALE, *rows.scale});
  if (rows.bias) operands.push_back({DNNL_ARG_SHIFT, *rows.bias});
  const int64_t count = rows.x.count() / rows.width;
  // Only training gives the statistics out.
  const bool has_statistics = rows.mean || rows.inverse_deviation;
  if (has_statistics) {
    operands.push_back({DNNL_ARG_MEAN, rows.mean ? *rows.mean : New(TENON_FLOAT32, {count})});
    operands.push_back({DNNL_ARG_VARIANCE, rows.inverse_deviation ? *rows.inverse_deviation
                                                                  : New(TENON_FLOAT32, {count})});
  }
  AddPrimitive(
      dnnl::layer_normalization_forward::primitive_desc(
          engine(), has_statistics ? prop_kind::forward_training : prop_kind::forward_inference,
          RowsOf(rows.x, rows.width), RowsOf(rows.y, rows.width), rows.epsilon,
          (rows.scale ? Flags::use_scale : Flags::none) |
              (rows.bias ? Flags::use_shift : Flags::none),
          Attributes()),
      operands);
  if (!rows.inverse_deviation) return;
  AddStep([count, epsilon = rows.epsilon,
           variances = Use<float>(rows.inverse_deviation)](const sdk::Frame& frame) {
    for (float& value : std::span(frame[variances], count)) value = 1 / std::sqrt(value + epsilon);
  });
}

}  // namespace tenon::onednn
