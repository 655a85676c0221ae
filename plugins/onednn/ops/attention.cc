// Attention as three primitives per block of queries, on one thread, so that the scores stay in its
// cache. They read the heads where they lie.

#include <algorithm>

#include "plugins/onednn/ops/fused.h"
#include "plugins/onednn/ops/softmax.h"
#include "tenon/sdk/planning/kernels/attention.h"

namespace tenon::onednn {
namespace {

constexpr int64_t kMaxBlockRows = 128;
constexpr int64_t kCacheLine = 64;

struct Block {
  Primitive scores;
  Primitive softmax;
  Primitive mix;
};

struct AttentionStep {
  void operator()(const sdk::Frame& frame) const {
    const int64_t block_count = sdk::DivideUp(queries, block_rows);
    frame.pool.For(head_count * block_count, [&](int64_t task, int64_t thread) {
      const int64_t head = task / block_count;
      const int64_t row = task % block_count * block_rows;
      const int64_t rows = std::min(block_rows, queries - row);
      const Block& block = rows == block_rows ? blocks.front() : blocks.back();
      std::byte* const scores = frame[scratch] + thread * scratch_size;
      std::byte* const weights = scores + weights_at;
      std::byte* const scratchpad = scores + scratchpad_at;

      std::vector<void*> operands{query.Row<void>(frame, head, row), key.Row<void>(frame, head, 0),
                                  scores};
      if (mask) operands.push_back(mask->Row<void>(frame, head, row));
      operands.push_back(scratchpad);
      block.scores.Run(operands, {});
      block.softmax.Run(std::array<void*, 3>{scores, weights, scratchpad}, {});
      FillUndefinedRows(type, weights, rows, keys, nan_to_zero);
      block.mix.Run(std::array<void*, 4>{weights, value.Row<void>(frame, head, 0),
                                         output.Row<void>(frame, head, row), scratchpad},
                    {});
    });
  }

  sdk::ElementType type;
  bool nan_to_zero;
  int64_t head_count;
  int64_t queries;
  int64_t keys;
  int64_t block_rows;
  std::vector<Block> blocks;  // For a whole block, and for the last if it is shorter.
  sdk::HeadMatrices query;
  sdk::HeadMatrices key;
  sdk::HeadMatrices value;
  std::optional<sdk::HeadMatrices> mask;
  sdk::HeadMatrices output;
  // Each thread's scratch holds the scores, their softmax, and oneDNN's scratchpad.
  sdk::Ref<std::byte> scratch;
  int64_t scratch_size;
  int64_t weights_at;
  int64_t scratchpad_at;
};

// oneDNN reads a matrix whose rows or columns are dense and do not overlap.
bool IsReadable(const sdk::Layout& layout, size_t dense_axis, size_t other_axis) {
  return layout.strides[dense_axis] == 1 && layout.strides[other_axis] >= layout.shape[dense_axis];
}

Desc MatrixOf(const Tensor& stack, int64_t rows = 0) {
  const sdk::Layout matrix = stack.layout.SelectRange(stack.rank() - 2, stack.rank());
  return DescOf(stack.type, rows != 0 ? matrix.Slice(0, 0, rows) : matrix);
}

}  // namespace

void PlanAttention(Planner& planner, const sdk::AttentionMatch& match, sdk::ValueId output) {
  const sdk::Shape& shape = planner.Info(output).shape;
  const size_t rank = shape.size();
  const sdk::ElementType type = planner.machine().type;
  AttentionStep step{.type = type,
                     .nan_to_zero = match.nan_to_zero,
                     .head_count = sdk::ElementCount(sdk::Dims(shape).first(rank - 2)),
                     .queries = shape[rank - 2],
                     .keys = planner.Info(match.key).shape.back()};
  const auto per_head = [&](const Tensor& tensor) {
    sdk::Shape target = shape;
    std::copy(tensor.shape().end() - 2, tensor.shape().end(), target.end() - 2);
    Tensor result = tensor.BroadcastTo(target);
    std::copy(tensor.layout.strides.end() - 2, tensor.layout.strides.end(),
              result.layout.strides.end() - 2);
    return result;
  };
  const auto factor = [&](sdk::ValueId id, bool may_be_transposed) {
    const Tensor tensor = planner.Cast(planner.Stored(id), type);
    const size_t last = tensor.rank() - 1;
    const bool is_readable = IsReadable(tensor.layout, last, last - 1) ||
                             (may_be_transposed && IsReadable(tensor.layout, last - 1, last));
    return per_head(is_readable ? tensor : planner.Dense(tensor));
  };
  const Tensor query = factor(match.query, false);
  const Tensor key = factor(match.key, true);
  const Tensor value = factor(match.value, false);
  std::optional<Tensor> mask = planner.GetOptional(match.mask);
  if (mask) {
    // A mask that was expanded over the queries is read as its one row.
    mask = mask->BroadcastTo(sdk::Broadcast(mask->shape(), sdk::Shape{1, step.keys}));
    if (mask->layout.strides.end()[-2] == 0) mask->layout.shape.end()[-2] = 1;
    mask = per_head(planner.Dense(*mask));
  }

  const Tensor result = sdk::NewAttentionResult(planner, planner.TypeFor(output), shape, query);

  const int64_t parts = std::max(sdk::DivideUp(step.queries, kMaxBlockRows),
                                 sdk::DivideUp(planner.thread_count(), step.head_count));
  step.block_rows = sdk::DivideUp(step.queries, parts);
  const bool has_mask_rows = mask && mask->shape()[rank - 2] != 1;
  size_t scratchpad_size = 0;
  DescribeForThreads(1);
  for (const int64_t rows : {step.block_rows, step.queries % step.block_rows}) {
    if (rows == 0) continue;
    dnnl::post_ops post_ops;
    std::vector<int> arguments{DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST};
    post_ops.append_eltwise(dnnl::algorithm::eltwise_linear,
                            match.query_scale * match.key_scale * match.score_scale, 0);
    if (mask) {
      post_ops.append_binary(dnnl::algorithm::binary_add,
                             MatrixOf(*mask, has_mask_rows ? rows : 1));
      arguments.push_back(DNNL_ARG_ATTR_MULTIPLE_POST_OP(1) | DNNL_ARG_SRC_1);
    }
    const Desc scores = DescOf(TENON_FLOAT32, sdk::Layout::Dense({rows, step.keys}));
    const Desc weights = DescOf(type, sdk::Layout::Dense({rows, step.keys}));
    const dnnl::engine& engine = planner.engine();
    const Block& block = step.blocks.emplace_back(
        Primitive(dnnl::matmul::primitive_desc(engine, MatrixOf(query, rows), MatrixOf(key), scores,
                                               Attributes(post_ops)),
                  arguments),
        Primitive(dnnl::softmax_forward::primitive_desc(engine, dnnl::prop_kind::forward_inference,
                                                        dnnl::algorithm::softmax_accurate, scores,
                                                        weights, 1, Attributes()),
                  {DNNL_ARG_SRC, DNNL_ARG_DST}),
        Primitive(dnnl::matmul::primitive_desc(engine, weights, MatrixOf(value),
                                               MatrixOf(result, rows), Attributes()),
                  {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}));
    scratchpad_size = std::max({scratchpad_size, block.scores.scratchpad_size(),
                                block.softmax.scratchpad_size(), block.mix.scratchpad_size()});
  }
  DescribeForThreads(planner.thread_count());

  step.query = {planner, query};
  step.key = {planner, key};
  step.value = {planner, value};
  step.output = {planner, result};
  if (mask) step.mask.emplace(planner, *mask).row_stride = has_mask_rows ? step.keys : 0;
  step.weights_at = sdk::RoundUp(step.block_rows * step.keys * sizeof(float), kCacheLine);
  step.scratchpad_at = 2 * step.weights_at;
  step.scratch_size =
      step.scratchpad_at + sdk::RoundUp(static_cast<int64_t>(scratchpad_size), kCacheLine);
  step.scratch =
      planner.Use<std::byte>(planner.New(TENON_UINT8, {planner.thread_count(), step.scratch_size}));
  planner.AddStep(std::move(step));
  planner.Set(output, result);
}

}  // namespace tenon::onednn
