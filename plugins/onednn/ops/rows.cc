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

// oneDNN adds terms one after another, so a long sum is made of short ones.
constexpr int64_t kMaxTerms = 256;

// Sums blocks of `block` terms, times `scale`. oneDNN's reductions are quick only along the
// innermost axis. Along another, a pool does the same.
dnnl::primitive_desc DescribeSums(const dnnl::engine& engine, const sdk::Extents& size,
                                  int64_t block, double scale, const Tensor& x, const Tensor& y) {
  const bool is_innermost = size.inner == 1 && size.reduced == block;
  dnnl::post_ops scaling;
  scaling.append_eltwise(
      algorithm::eltwise_linear,
      static_cast<float>(is_innermost ? scale : scale * static_cast<double>(block)), 0);
  if (is_innermost) {
    return dnnl::reduction::primitive_desc(engine, algorithm::reduction_sum, RowsOf(x, block),
                                           RowsOf(y, 1), 0, 0, Attributes(scaling),
                                           /*allow_empty=*/true);
  }
  const auto image = [&](const Tensor& tensor, int64_t height) {
    return DescOf(tensor.type,
                  sdk::Layout::Dense({size.outer, size.inner, height, 1}, sdk::Axes{0, 2, 3, 1}));
  };
  const int64_t blocks = sdk::DivideUp(size.reduced, block);
  return dnnl::pooling_forward::primitive_desc(
      engine, prop_kind::forward_inference, algorithm::pooling_avg_include_padding,
      image(x, size.reduced), image(y, blocks), {block, 1}, {block, 1}, {0, 0}, {0, 0},
      {blocks * block - size.reduced, 0}, Attributes(scaling), /*allow_empty=*/true);
}

}  // namespace

void Planner::Reduce(sdk::Reduction op, const sdk::Extents& extents, const Tensor& x,
                     const Tensor& y) {
  // oneDNN's maxima would drop NaN.
  const bool is_sum = op == sdk::Reduction::kSum || op == sdk::Reduction::kMean;
  if (y.type != TENON_FLOAT32 || !is_sum || extents.reduced <= 1)
    return sdk::Planner::Reduce(op, extents, x, y);
  // Along the innermost axis, each lane of a vector has a sum of its own.
  const bool is_short = extents.reduced <= (extents.inner == 1 ? 4 : 1) * kMaxTerms;
  const int64_t block = is_short ? extents.reduced : kMaxTerms;
  const sdk::Extents rest{extents.outer, sdk::DivideUp(extents.reduced, block), extents.inner};
  const Tensor sums = is_short ? y : New(TENON_FLOAT32, {rest.outer, rest.reduced, rest.inner});
  const double scale = op == sdk::Reduction::kMean ? 1 / static_cast<double>(extents.reduced) : 1;
  const Tensor input =
      IsFast(DescribeSums(engine(), extents, block, scale, x, sums)) ? x : Cast(x, TENON_FLOAT32);
  AddPrimitive(DescribeSums(engine(), extents, block, scale, input, sums),
               {{DNNL_ARG_SRC, input}, {DNNL_ARG_DST, sums}});
  if (!is_short) Reduce(sdk::Reduction::kSum, rest, sums, y);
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
