// The planner's loops over rows: reductions, softmax and normalisation.

#include "plugins/cpu/planner.h"

namespace tenon::cpu {
namespace {

void ReduceFloats(const Frame& frame, sdk::Reduction op, sdk::Extents size, const float* x,
                  float* y) {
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

}  // namespace

void Planner::Reduce(sdk::Reduction op, const sdk::Extents& extents, const Tensor& x,
                     const Tensor& y) {
  if (x.type != TENON_FLOAT32 || op == sdk::Reduction::kProduct)
    return sdk::Planner::Reduce(op, extents, x, y);
  AddStep([op, extents, from = Use<const float>(x), to = Use<float>(y)](const Frame& frame) {
    ReduceFloats(frame, op, extents, frame[from], frame[to]);
  });
}

void Planner::Softmax(const Tensor& x, const Tensor& y, int64_t width) {
  Softmax(x, y, width, /*takes_logarithm=*/false);
}

void Planner::Softmax(const Tensor& x, const Tensor& y, int64_t width, bool takes_logarithm) {
  AddStep([width, takes_logarithm, rows = x.count() / width, from = Use<const float>(x),
           to = Use<float>(y)](const Frame& frame) {
    frame.pool.ForRanges(rows, width, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        frame.simd.rows.softmax(frame[from] + row * width, frame[to] + row * width, width,
                                takes_logarithm);
      }
    });
  });
}

void Planner::Normalize(const sdk::RowNorm& rows) {
  const int64_t width = rows.width;

  AddStep([width, epsilon = rows.epsilon, count = rows.count(), x = Use<const float>(rows.x),
           y = Use<float>(rows.y), scale = Use<const float>(rows.scale),
           bias = Use<const float>(rows.bias), mean = Use<float>(rows.mean),
           inverse_deviation = Use<float>(rows.inverse_deviation)](const Frame& frame) {
    frame.pool.ForRanges(count, width, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const Moments moments =
            frame.simd.rows.layer_norm(frame[x] + row * width, frame[y] + row * width, width,
                                       frame[scale], frame[bias], epsilon);
        if (float* means = frame[mean]) means[row] = moments.mean;
        if (float* factors = frame[inverse_deviation]) factors[row] = moments.inverse_deviation;
      }
    });
  });
}

}  // namespace tenon::cpu
