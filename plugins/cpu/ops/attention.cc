// Attention a block of queries at a time, so that the scores never leave the cache.

#include <algorithm>
#include <array>

#include "plugins/cpu/ops/fused.h"
#include "plugins/cpu/ops/product.h"
#include "tenon/sdk/planning/kernels/attention.h"

namespace tenon::cpu {
namespace {

constexpr int64_t kBlockRows = 48;
constexpr int64_t kCacheLineFloats = 16;

void Scale(const Simd& simd, const float* x, int64_t stride, float factor, float* y, int64_t rows,
           int64_t columns) {
  if (columns == 0) return;
  simd.elementwise.binary(sdk::Binary::kMul, {x, stride, false}, {&factor, 0, true}, y, columns,
                          rows, columns);
}

struct AttentionStep {
  void operator()(const Frame& frame) const {
    frame.pool.For(head_count * parts, [&](int64_t task, int64_t thread) {
      const int64_t head = task / parts;
      float* const memory = frame[scratch] + thread * scratch_size;
      key_packing.Run(key.Row(frame, head, 0), memory, {});
      value_packing.Run(value.Row(frame, head, 0), memory + values_at, {});
      if (match.key_scale != 1) {
        Scale(frame.simd, memory, 0, match.key_scale, memory, 1, key_packing.element_count());
      }
      const int64_t end = queries * (task % parts + 1) / parts;
      for (int64_t row = queries * (task % parts) / parts; row < end; row += kBlockRows) {
        Attend(frame, memory, head, row, std::min(kBlockRows, end - row));
      }
    });
  }

  void Attend(const Frame& frame, float* memory, int64_t head, int64_t row, int64_t rows) const {
    std::array<int64_t, kBlockRows> offsets;
    const auto rows_apart = [&](int64_t stride) {
      for (int64_t i = 0; i < rows; ++i) offsets[i] = i * stride;
      return std::span<const int64_t>(offsets.data(), rows);
    };
    const float* block = query.Row(frame, head, row);
    int64_t stride = query.row_stride;
    if (match.query_scale != 1) {
      Scale(frame.simd, block, stride, match.query_scale, memory + queries_at, rows, depth);
      block = memory + queries_at;
      stride = depth;
    }
    float* const scores = memory + scores_at;
    frame.simd.gemm.multiply(
        {block, rows_apart(stride), depth_slices, memory, keys, scores, score_stride});
    for (int64_t i = 0; i < rows; ++i) {
      float* const line = scores + i * score_stride;
      SoftmaxOptions options{match.score_scale, mask.Row(frame, head, row + i), match.nan_to_zero};
      if (const float* sink = sinks.Row(frame, head, row + i)) options.sink = *sink;
      if (cap != 0) {
        Scale(frame.simd, line, 0, std::exchange(options.scale, cap) / cap, line, 1, keys);
        frame.simd.elementwise.unary({sdk::Unary::kTanh}, line, line, keys);
      }
      frame.simd.rows.softmax(line, line, keys, options);
    }
    frame.simd.gemm.multiply({scores, rows_apart(score_stride), key_slices, memory + values_at,
                              width, output.Row(frame, head, row), output.row_stride});
  }

  sdk::AttentionMatch match;
  int64_t head_count;
  int64_t parts;  // Of each head's queries, when there are fewer heads than threads.
  int64_t queries;
  int64_t keys;
  int64_t depth;
  int64_t width;
  sdk::HeadMatrices query;
  sdk::HeadMatrices key;
  sdk::HeadMatrices value;
  sdk::HeadMatrices mask;
  sdk::HeadMatrices sinks;
  sdk::HeadMatrices output;
  float cap;
  Packing key_packing;
  Packing value_packing;
  std::vector<DepthSlice> depth_slices;
  std::vector<DepthSlice> key_slices;
  // Each thread's scratch holds the packed keys, the packed values, scaled queries and scores.
  Ref<float> scratch;
  int64_t scratch_size;
  int64_t values_at;
  int64_t queries_at;
  int64_t scores_at;
  int64_t score_stride;
};

}  // namespace

void PlanAttention(Planner& planner, const sdk::AttentionMatch& match, sdk::ValueId output) {
  planner.Set(output, Attend(planner, match, planner.Get(match.query), planner.Get(match.key),
                             planner.Get(match.value), planner.GetOptional(match.mask),
                             planner.Info(output).shape));
}

Tensor Attend(Planner& planner, const sdk::AttentionMatch& match, const Tensor& queries,
              const Tensor& keys, const Tensor& values, const std::optional<Tensor>& mask,
              const sdk::Shape& shape, const ScoreLimits& limits) {
  const size_t rank = shape.size();
  AttentionStep step{.match = match,
                     .head_count = sdk::ElementCount(sdk::Dims(shape).first(rank - 2)),
                     .queries = shape[rank - 2],
                     .keys = keys.shape().back(),
                     .depth = queries.shape().back(),
                     .width = shape.back()};
  step.parts = std::min(sdk::DivideUp(planner.thread_count(), step.head_count), step.queries);

  const auto per_head = [&](const Tensor& tensor, int64_t rows, int64_t columns) {
    sdk::Shape target = shape;
    target[rank - 2] = rows;
    target[rank - 1] = columns;
    return tensor.BroadcastTo(target);
  };
  const auto with_adjacent_columns = [&](Tensor tensor, int64_t columns) {
    tensor = tensor.BroadcastTo(sdk::Broadcast(tensor.shape(), sdk::Shape{columns}));
    if (tensor.layout.strides.back() != 1) tensor = planner.Dense(tensor);
    return per_head(tensor, step.queries, columns);
  };
  const Tensor query = with_adjacent_columns(queries, step.depth);
  const Tensor key = per_head(keys, step.depth, step.keys);
  const Tensor value = per_head(values, step.keys, step.width);
  Tensor result = sdk::NewAttentionResult(planner, TENON_FLOAT32, shape, query);

  step.query = {planner, query};
  step.key = {planner, key};
  step.value = {planner, value};
  step.output = {planner, result};
  step.cap = limits.cap;
  if (limits.sinks) step.sinks = {planner, per_head(*limits.sinks, step.queries, 1)};
  if (mask) step.mask = {planner, with_adjacent_columns(*mask, step.keys)};

  const GemmFunctions& gemm = planner.simd().gemm;
  step.key_packing = Packing::Panels(gemm, key.layout.SelectRange(rank - 2, rank), 0);
  step.value_packing = Packing::Panels(gemm, value.layout.SelectRange(rank - 2, rank), 0);
  step.depth_slices = SliceDepth(gemm, sdk::Layout::Dense({step.depth}));
  step.key_slices = SliceDepth(gemm, sdk::Layout::Dense({step.keys}));

  const auto reserve = [&](int64_t floats) {
    return std::exchange(step.scratch_size,
                         step.scratch_size + sdk::RoundUp(floats, kCacheLineFloats));
  };
  step.score_stride = sdk::RoundUp(step.keys, kCacheLineFloats);
  reserve(step.key_packing.element_count());
  step.values_at = reserve(step.value_packing.element_count());
  step.queries_at = reserve(kBlockRows * step.depth);
  step.scores_at = reserve(kBlockRows * step.score_stride);
  step.scratch =
      planner.Use<float>(planner.New(TENON_FLOAT32, {planner.thread_count(), step.scratch_size}));
  planner.AddStep(std::move(step));
  return result;
}

}  // namespace tenon::cpu
