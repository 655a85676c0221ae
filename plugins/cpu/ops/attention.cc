// Attention a chunk of keys and a block of queries at a time, so that the scores never leave the
// cache. Each query keeps its largest score and its sum of powers so far, and is normalised at the
// end.

#include <algorithm>
#include <array>
#include <cfloat>
#include <numeric>

#include "plugins/cpu/ops/fused.h"
#include "plugins/cpu/ops/product.h"
#include "tenon/sdk/planning/kernels/attention.h"

namespace tenon::cpu {
namespace {

constexpr int64_t kBlockRows = 48;
constexpr int64_t kMaxChunk = 512;
// Up to this many queries read the keys and values where they lie.
constexpr int64_t kFewQueries = 4;
constexpr int64_t kPadding = 32;

// Keys or values, as the right operand of a product.
struct Operand {
  Operand(const Tiling& tiling, int64_t depth, int64_t width)
      : columns(width), slices(SliceDepth(tiling, sdk::Layout::Dense({depth}))) {}

  int64_t columns;
  std::vector<DepthSlice> slices;
};

struct Chunk {
  int64_t first;
  Operand keys;
  Operand values;
};

struct AttentionStep {
  // One task's queries, and its thread's memory.
  struct Task {
    const Frame& frame;
    float* memory;
    int64_t head;
    int64_t first;
    int64_t end;
  };

  void operator()(const Frame& frame) const {
    frame.pool.For(head_count * parts, [&](int64_t index, int64_t thread) {
      const Task task{frame, scratch.Of(frame, thread), index / parts,
                      queries * (index % parts) / parts, queries * (index % parts + 1) / parts};
      float* const tops = task.memory + tops_at;
      float* const totals = task.memory + totals_at;
      const float* const sink = sinks.Row(frame, task.head, 0);
      for (int64_t row = task.first; row < task.end; ++row) {
        tops[row] = sink != nullptr ? std::max(sink[row * sinks.row_stride], -FLT_MAX) : -FLT_MAX;
        totals[row] = tops[row] != -FLT_MAX ? 1 : 0;
      }
      for (const Chunk& chunk : chunks) {
        const Matrix keys{key.Row(frame, task.head, chunk.first), key.row_stride,
                          chunk.keys.columns, depth};
        const Matrix values{value.Row(frame, task.head, chunk.first), value.row_stride, keys.rows,
                            width};
        if (queries > kFewQueries) Pack(task, chunk, keys, values);
        for (int64_t row = task.first; row < task.end; row += kBlockRows)
          Attend(task, chunk, keys, values, row, std::min(kBlockRows, task.end - row));
      }
    });
  }

  void Pack(const Task& task, const Chunk& chunk, const Matrix& keys, const Matrix& values) const {
    const AttentionFunctions& functions = task.frame.simd.attention;
    float* const packed_values = task.memory + values_at;
    functions.pack_columns(keys, match.key_scale, tiling, task.memory);
    functions.pack_rows(values, tiling, packed_values);
    if (staged == nullptr) return;
    staged->prepare(task.memory, chunk.keys.slices, keys.rows, task.memory);
    staged->prepare(packed_values, chunk.values.slices, width, packed_values);
  }

  void Multiply(const Task& task, const Matrix& a, const Operand& operand, const float* b, float* c,
                int64_t c_stride, bool resumes) const {
    std::array<int64_t, kBlockRows> offsets;
    for (int64_t i = 0; i < a.rows; ++i) offsets[i] = i * a.stride;
    const StagedBlock block{{a.data,
                             std::span(offsets).first(a.rows),
                             operand.slices,
                             b,
                             operand.columns,
                             c,
                             c_stride,
                             {.residual = resumes ? c : nullptr},
                             /*is_cached=*/true},
                            0,
                            operand.columns,
                            task.memory + staged_at};
    staged != nullptr ? staged->multiply(block) : task.frame.simd.gemm.multiply(block);
  }

  void Attend(const Task& task, const Chunk& chunk, const Matrix& keys, const Matrix& values,
              int64_t row, int64_t rows) const {
    const Frame& frame = task.frame;
    const Simd& simd = frame.simd;
    const auto scale = [&](const Matrix& x, BinaryOperand factors, float* y, int64_t y_stride) {
      if (x.columns != 0) {
        simd.elementwise.binary(sdk::Binary::kMul, {x.data, x.stride, false}, factors, y, y_stride,
                                x.rows, x.columns);
      }
    };
    Matrix block{query.Row(frame, task.head, row), query.row_stride, rows, depth};
    if (match.query_scale != 1) {
      scale(block, {&match.query_scale, 0, true}, task.memory + queries_at, depth);
      block = {task.memory + queries_at, depth, rows, depth};
    }
    float* const memory = task.memory + scores_at;
    const Matrix scores{memory, score_stride, rows, keys.rows};
    if (queries > kFewQueries) {
      Multiply(task, block, chunk.keys, task.memory, memory, score_stride, /*resumes=*/false);
    } else {
      for (int64_t i = 0; i < rows; ++i)
        simd.attention.dots(block.Row(i), keys, match.key_scale, memory + i * score_stride);
    }
    if (cap != 0) {
      const float factor = match.score_scale / cap;
      scale(scores, {&factor, 0, true}, memory, score_stride);
      simd.elementwise.unary({sdk::Unary::kTanh}, memory, memory, rows * score_stride);
    }

    std::array<float, kBlockRows> factors;
    float* const totals = task.memory + totals_at + row;
    const float* const masks = mask.Row(frame, task.head, row);
    simd.attention.exponentiate({memory, score_stride, rows, keys.rows,
                                 cap != 0 ? cap : match.score_scale,
                                 masks != nullptr ? masks + chunk.first : nullptr, mask.row_stride,
                                 task.memory + tops_at + row, totals, factors.data()});
    float* const result = output.Row(frame, task.head, row);
    const auto rescale = [&] {
      scale({result, output.row_stride, rows, width}, {factors.data(), 1, true}, result,
            output.row_stride);
    };
    const bool resumes = chunk.first != 0;
    if (resumes) rescale();
    if (queries > kFewQueries) {
      Multiply(task, scores, chunk.values, task.memory + values_at, result, output.row_stride,
               resumes);
    } else {
      for (int64_t i = 0; i < rows; ++i)
        simd.attention.mix(scores.Row(i), values, resumes, result + i * output.row_stride);
    }
    if (&chunk != &chunks.back()) return;
    for (int64_t i = 0; i < rows; ++i) factors[i] = 1 / totals[i];
    rescale();
    for (int64_t i = 0; match.nan_to_zero && i < rows; ++i) {
      if (!(totals[i] > 0)) std::fill_n(result + i * output.row_stride, width, 0);
    }
  }

  sdk::AttentionMatch match;
  int64_t head_count;
  int64_t parts;  // Of each head's queries, so that the threads get equal shares.
  int64_t queries;

  int64_t depth;
  int64_t width;
  float cap;
  const StagedMethod* staged;
  Tiling tiling;
  std::vector<Chunk> chunks;
  sdk::HeadMatrices query;
  sdk::HeadMatrices key;  // One row for each.
  sdk::HeadMatrices value;
  sdk::HeadMatrices mask;
  sdk::HeadMatrices sinks;
  sdk::HeadMatrices output;
  // Each thread's scratch starts with the packed keys.
  Scratch scratch;
  int64_t values_at;
  int64_t queries_at;
  int64_t scores_at;
  int64_t tops_at;
  int64_t totals_at;
  int64_t staged_at;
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
  const int64_t key_count = keys.shape().back();
  const Simd& simd = planner.simd();
  AttentionStep step{.match = match,
                     .head_count = sdk::ElementCount(sdk::Dims(shape).first(rank - 2)),
                     .queries = shape[rank - 2],

                     .depth = queries.shape().back(),
                     .width = shape.back(),
                     .cap = limits.cap};
  const int64_t threads = planner.thread_count();
  step.parts =
      std::min(step.head_count < 4 * threads ? threads / std::gcd(threads, step.head_count) : 1,
               step.queries);
  step.staged = simd.staged != nullptr && simd.staged->prepares_quickly ? simd.staged : nullptr;
  step.tiling = step.staged != nullptr ? step.staged->tiling : simd.gemm;
  const int64_t chunk = sdk::RoundUp(sdk::DivideUp(key_count, sdk::DivideUp(key_count, kMaxChunk)),
                                     simd.gemm.panel_width);
  for (int64_t first = 0; first < key_count; first += chunk) {
    const int64_t count = std::min(chunk, key_count - first);
    step.chunks.push_back(
        {first, {step.tiling, step.depth, count}, {step.tiling, count, step.width}});
  }

  const auto per_head = [&](Tensor tensor, int64_t rows, int64_t columns) {
    tensor = tensor.BroadcastTo(sdk::Broadcast(tensor.shape(), sdk::Shape{columns}));
    if (tensor.layout.strides.back() != 1 && columns != 1) tensor = planner.Dense(tensor);
    sdk::Shape target = shape;
    target[rank - 2] = rows;
    target[rank - 1] = columns;
    return tensor.BroadcastTo(target);
  };
  sdk::Axes swap = sdk::AllAxes(keys.rank());
  std::swap(swap.end()[-1], swap.end()[-2]);
  const Tensor query = per_head(queries, step.queries, step.depth);
  Tensor result = sdk::NewAttentionResult(planner, TENON_FLOAT32, shape, query);
  step.query = {planner, query};
  step.key = {planner, per_head(keys.With(keys.layout.Select(swap)), key_count, step.depth)};
  step.value = {planner, per_head(values, key_count, step.width)};
  step.output = {planner, result};
  if (mask) step.mask = {planner, per_head(*mask, step.queries, key_count)};
  if (limits.sinks) step.sinks = {planner, per_head(*limits.sinks, step.queries, 1)};

  int64_t size = 0;
  const auto reserve = [&](int64_t floats) {
    return std::exchange(size, size + sdk::RoundUp(floats, kPadding));
  };
  step.score_stride = sdk::RoundUp(chunk, kPadding) + kPadding / 2;
  reserve(step.depth * sdk::RoundUp(chunk, kPadding));
  step.values_at = reserve(chunk * sdk::RoundUp(step.width, kPadding));
  step.queries_at = reserve(kBlockRows * step.depth);
  step.scores_at = reserve(kBlockRows * step.score_stride);
  step.tops_at = reserve(step.queries);
  step.totals_at = reserve(step.queries);
  step.staged_at = reserve(step.staged != nullptr ? (kBlockRows + 2) * step.staged->row_size : 0);
  step.scratch = planner.NewScratch(size);
  planner.AddStep(std::move(step));
  return result;
}

}  // namespace tenon::cpu
