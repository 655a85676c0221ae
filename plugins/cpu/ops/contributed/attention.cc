// ONNX Runtime's three attention operators, on the kernel that ONNX's own operators are fused into.

#include "plugins/cpu/ops/contributed/rotary.h"
#include "plugins/cpu/ops/fused.h"
#include "plugins/cpu/ops/matmul.h"
#include "tenon/sdk/ops/contributed.h"

namespace tenon::cpu {
namespace {

using enum sdk::Binary;

Tensor Part(const Tensor& x, size_t axis, int64_t start, int64_t count) {
  return x.With(x.layout.Slice(axis, start, count));
}

Tensor Counting(Planner& planner, int64_t first, const sdk::Shape& shape) {
  return planner.Reshape(CountFrom(planner, planner.Scalar(static_cast<double>(first), TENON_INT64),
                                   1, sdk::ElementCount(shape)),
                         shape);
}

// Adds `penalty` to the mask wherever `is_hidden`.
void Hide(Planner& planner, std::optional<Tensor>& mask, const Tensor& is_hidden, float penalty) {
  const Tensor added =
      planner.Combine(kMul, planner.Cast(is_hidden, TENON_FLOAT32), planner.Scalar(penalty));
  mask = mask ? planner.Combine(kAdd, *mask, added) : added;
}

// All are [batch, heads, sequence, depth], and the mask broadcasts to [batch, heads, queries,
// keys].
void Finish(Planner& planner, const sdk::Node& node, const sdk::Heads& h, const Tensor& q,
            const Tensor& k, const Tensor& v, std::optional<Tensor> mask, ScoreLimits limits = {}) {
  const sdk::Shape scores{h.batch, h.query_heads, h.queries, k.shape()[2]};
  if (sdk::ElementCount(scores) == 0) {
    return planner.Set(node.outputs[0], planner.Scalar(0).BroadcastTo(
                                            {h.batch, h.queries, h.query_heads * h.value_depth}));
  }
  sdk::Require(!mask || sdk::BroadcastsTo(mask->shape(), scores),
               "a mask or bias does not fit scores of shape ", scores);
  const float scale = node.Float("scale", 0);
  sdk::AttentionMatch scales;
  scales.score_scale = scale != 0 ? scale : 1 / std::sqrt(static_cast<float>(h.depth));
  // The heads that share their keys count as more queries of one head.
  const int64_t rows = h.query_heads / h.key_heads * h.queries;
  const auto grouped = [&](const Tensor& x) {
    return planner.Reshape(x, {h.batch, h.key_heads, rows, x.shape()[3]});
  };
  if (mask && rows != h.queries) mask = grouped(mask->BroadcastTo(scores));
  if (limits.sinks)
    limits.sinks = grouped(limits.sinks->BroadcastTo({h.batch, h.query_heads, h.queries, 1}));
  const Tensor y =
      Attend(planner, scales, grouped(q), k.With(k.layout.Select(sdk::Axes{0, 1, 3, 2})), v, mask,
             {h.batch, h.key_heads, rows, h.value_depth}, limits);
  planner.Set(
      node.outputs[0],
      JoinHeads(planner, planner.Reshape(y, {h.batch, h.query_heads, h.queries, h.value_depth})));
}

// From a mask of each key, of each pair, or of lengths; a bias; and the rule that looks only back.
std::optional<Tensor> MaskOf(Planner& planner, const sdk::Node& node, const sdk::Heads& h,
                             size_t mask_input) {
  std::optional<Tensor> mask = planner.GetOptional(node.Input(5));
  const float penalty = node.Float("mask_filter_value", -10000);
  const Tensor keys = Counting(planner, 0, {h.keys});
  if (node.Input(mask_input) != sdk::kNoValue) {
    const Tensor given = planner.Cast(planner.Input(node, mask_input), TENON_INT64);
    const bool is_lengths =
        given.shape() == sdk::Shape{h.batch} || given.shape() == sdk::Shape{2 * h.batch};
    if (!is_lengths && given.shape() != sdk::Shape{h.batch, h.keys} &&
        given.shape() != sdk::Shape{h.batch, h.queries, h.keys})
      sdk::Fail(TENON_UNSUPPORTED, "a mask of shape ", given.shape(), " is not supported");
    const auto edges = [&](int64_t start) {
      return planner.Reshape(Part(given, 0, start, h.batch), {h.batch, 1, 1, 1});
    };
    if (is_lengths) Hide(planner, mask, planner.Combine(kGreaterOrEqual, keys, edges(0)), penalty);
    if (is_lengths && given.count() > h.batch)
      Hide(planner, mask, planner.Combine(kLess, keys, edges(h.batch)), penalty);
    if (!is_lengths) {
      Hide(planner, mask,
           planner.Combine(
               kLessOrEqual,
               planner.Reshape(given, {h.batch, 1, given.rank() == 3 ? h.queries : 1, h.keys}),
               planner.Scalar(0, TENON_INT64)),
           penalty);
    }
  }
  if (node.Int("unidirectional", 0) != 0) {
    Hide(planner, mask, planner.Combine(kGreater, keys, Counting(planner, h.past, {h.queries, 1})),
         -1e30F);
  }
  return mask;
}

void Append(Planner& planner, const Tensor& present, const std::optional<Tensor>& past,
            const Tensor& added) {
  const int64_t length = past ? past->shape()[2] : 0;
  if (past) planner.Copy(*past, Part(present, 2, 0, length));
  planner.Copy(added, Part(present, 2, length, added.shape()[2]));
}

void PlanProjected(Planner& planner, const sdk::Node& node) {
  const sdk::Heads h = sdk::HeadsOf(planner.CallOf(node));
  EpilogueTensors epilogue;
  if (node.Input(2) != sdk::kNoValue) epilogue.bias = planner.Dense(planner.Input(node, 2));
  const sdk::Shape& right = planner.Info(node.inputs[1]).shape;
  const Tensor all = h.queries != 0
                         ? MultiplyByRight(planner, planner.Input(node, 0), node, epilogue)
                         : planner.New(TENON_FLOAT32, {h.batch, 0, right[1]});
  const auto heads = [&](int64_t index, int64_t depth) {
    return SplitHeads(planner, Part(all, 2, index * h.query_heads * h.depth, h.query_heads * depth),
                      h.query_heads);
  };
  std::array cache{heads(1, h.depth), heads(2, h.value_depth)};
  const std::optional<Tensor> past = planner.GetOptional(node.Input(4));
  if (past || node.Output(1) != sdk::kNoValue) {
    const Tensor present = planner.New(TENON_FLOAT32, {2, h.batch, h.key_heads, h.keys, h.depth});
    for (const int64_t i : {0, 1}) {
      const auto half = [&](const Tensor& both) {
        return both.With(both.layout.Slice(0, i, 1).SelectRange(1, 5));
      };
      Append(planner, half(present), past ? std::optional(half(*past)) : past,
             std::exchange(cache[i], half(present)));
    }
    planner.Set(node.Output(1), present);
  }
  Finish(planner, node, h, heads(0, h.depth), cache[0], cache[1], MaskOf(planner, node, h, 3));
}

void PlanSeparate(Planner& planner, const sdk::Node& node) {
  const sdk::Heads h = sdk::HeadsOf(planner.CallOf(node));
  std::array<Tensor, 3> heads;
  for (const int64_t i : {0, 1, 2}) {
    Tensor& x = heads[i] = planner.Input(node, i);
    if (x.rank() == 3 && node.Input(3) != sdk::kNoValue) {
      x = planner.Combine(
          kAdd, x, Part(planner.Input(node, 3), 0, i * h.query_heads * h.depth, x.shape()[2]));
    }
    if (x.rank() == 3) x = SplitHeads(planner, x, h.query_heads);
    if (i == 0) continue;
    if (h.past != 0) {
      const Tensor present =
          planner.New(TENON_FLOAT32, {h.batch, h.key_heads, h.keys, x.shape()[3]});
      Append(planner, present, planner.Input(node, 5 + i), std::exchange(x, present));
    }
    planner.Set(node.Output(i), x);
  }
  Finish(planner, node, h, heads[0], heads[1], heads[2], MaskOf(planner, node, h, 4));
}

// Each item's new rows go after its own past, and in a copy, zeros after them.
// The cache keeps the type that it has, so that one of 16 bits is updated in place too.
Tensor Extend(Planner& planner, const sdk::Heads& h, const std::optional<Tensor>& past,
              const Tensor& added, const Tensor& starts) {
  const sdk::Shape shape{h.batch, h.key_heads, h.keys, h.depth};
  const sdk::ElementType type = past ? past->type : added.type;
  Tensor present = past && past->shape() == shape ? planner.NewVersion(planner.Dense(*past))
                                                  : planner.New(type, shape);
  planner.AddStep([h, row_size = h.depth * sdk::ElementSize(type),
                   old = planner.Use<const char>(past ? planner.Dense(*past) : past),
                   fresh = planner.Use<const char>(planner.Dense(planner.Cast(added, type))),
                   at = planner.Use<const int64_t>(planner.Dense(starts)),
                   to = planner.Use<char>(present)](const Frame& frame) {
    frame.pool.ForRanges(h.batch * h.key_heads, h.keys * h.depth, [&](int64_t begin, int64_t end) {
      for (int64_t head = begin; head < end; ++head) {
        const int64_t start = frame[at][head / h.key_heads];
        sdk::Require(start >= 0 && start <= h.past && start + h.queries <= h.keys,
                     "seqlens_k does not fit the cache");
        char* const rows = frame[to] + head * h.keys * row_size;
        char* const rest = std::copy_n(frame[fresh] + head * h.queries * row_size,
                                       h.queries * row_size, rows + start * row_size);
        if (frame[old] == frame[to]) continue;
        if (start != 0) std::copy_n(frame[old] + head * h.past * row_size, start * row_size, rows);
        std::fill(rest, rows + h.keys * row_size, 0);
      }
    });
  });
  return present;
}

void PlanGrouped(Planner& planner, const sdk::Node& node) {
  const sdk::Call call = planner.CallOf(node);
  const sdk::Heads h = sdk::HeadsOf(call);
  std::array<Tensor, 3> heads;
  for (const int64_t i : {0, 1, 2}) {
    const int64_t count = i == 0 ? h.query_heads : h.key_heads;
    const int64_t first = i == 0 ? 0 : h.query_heads + (i - 1) * h.key_heads;
    heads[i] =
        SplitHeads(planner,
                   call.Has(1) ? planner.Input(node, i)
                               : Part(planner.Input(node, 0), 2, first * h.depth, count * h.depth),
                   count);
  }
  const auto number = [&](int64_t value) {
    return planner.Scalar(static_cast<double>(value), TENON_INT64);
  };
  const int64_t total = call.Int(6);
  const Tensor lasts =
      planner.Reshape(planner.Cast(planner.Input(node, 5), TENON_INT64), {h.batch});
  const Tensor starts = total == h.queries ? number(0).BroadcastTo({h.batch})
                                           : planner.Combine(kSub, lasts, number(h.queries - 1));
  const Tensor positions = CountFrom(planner, starts, h.batch, h.queries);
  for (int i = 0; i < 2 && node.Int("do_rotary", 0) != 0; ++i) {
    heads[i] = Rotate(
        planner, heads[i], call.Has(9) && total != h.queries ? planner.Input(node, 9) : positions,
        planner.Input(node, 7), planner.Input(node, 8), node.Int("rotary_interleaved", 0) != 0);
  }
  for (const size_t i : {1, 2}) {
    heads[i] = Extend(planner, h,
                      h.past != 0 ? std::optional(planner.Raw(node.inputs[2 + i])) : std::nullopt,
                      heads[i], starts);
    planner.Set(node.Output(i), heads[i]);
    heads[i] = planner.Cast(Part(heads[i], 2, 0, total), TENON_FLOAT32);
  }
  std::optional<Tensor> mask = planner.GetOptional(node.Input(10));
  const Tensor own = planner.Reshape(positions, {h.batch, 1, h.queries, 1});
  const Tensor keys = Counting(planner, 0, {total});
  const Tensor ends = planner.Reshape(lasts, {h.batch, 1, 1, 1});
  Hide(planner, mask,
       planner.Combine(kGreater, keys,
                       node.Int("causal", 1) != 0 ? planner.Combine(kMin, own, ends) : ends),
       -1e30F);
  if (const int64_t window = node.Int("local_window_size", -1); window >= 0) {
    Hide(planner, mask,
         planner.Combine(kLessOrEqual, keys, planner.Combine(kSub, own, number(window))), -1e30F);
  }
  ScoreLimits limits{node.Float("softcap", 0)};
  if (node.Int("smooth_softmax", 0) > 0) limits.sinks = planner.Scalar(0);
  if (call.Has(11)) {
    sdk::Require(call[11].count() == h.query_heads, "head_sink does not fit num_heads");
    limits.sinks = planner.Reshape(planner.Input(node, 11), {h.query_heads, 1, 1});
  }
  Finish(planner, node, h, heads[0], heads[1], heads[2], mask, limits);
}

std::string Objection(const sdk::Node& node) {
  const bool is_grouped = node.op_type == "GroupQueryAttention";
  const bool is_projected = node.op_type == "Attention";
  for (const char* name : {"past_present_share_buffer", "sliding_window_cache", "qk_output",
                           is_grouped ? "" : "do_rotary"}) {
    if (node.Int(name, 0) > 0) return sdk::StrCat(name, " is not supported");
  }
  for (size_t i = is_grouped ? 12 : is_projected ? 6 : 8; i < node.inputs.size(); ++i) {
    if (node.inputs[i] != sdk::kNoValue) return sdk::StrCat("input ", i, " is not supported");
  }
  return is_grouped || node.Input(1) != sdk::kNoValue
             ? ""
             : "packed queries, keys and values are not supported";
}

const KernelFamily kFamily{
    {"com.microsoft.Attention",
     kFloat32,
     PlanProjected,
     0b110111,
     Objection,
     {PackRight, TransformRight}},
    {"com.microsoft.GroupQueryAttention", kFloat32, PlanGrouped, 0b110110011111, Objection},
    {"com.microsoft.MultiHeadAttention", kFloat32, PlanSeparate, 0b11101111, Objection},
};

}  // namespace
}  // namespace tenon::cpu
