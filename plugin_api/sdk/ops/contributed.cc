#include "tenon/sdk/ops/contributed.h"

#include <algorithm>
#include <bit>

namespace tenon::sdk {
namespace {

// A negative size stands for any. An input that is left out passes.
void RequireShape(const Call& call, size_t input, const Shape& expected) {
  const auto fits = [](int64_t size, int64_t wanted) { return wanted < 0 || size == wanted; };
  if (!call.Has(input)) return;
  const Shape& shape = call[input].shape;
  Require(std::equal(shape.begin(), shape.end(), expected.begin(), expected.end(), fits), "input ",
          input, " has shape ", shape, ", expected ", expected);
}

int64_t LastSize(const TensorInfo& info) { return info.shape[NormalizeAxis(-1, info.rank())]; }

int64_t PerHead(int64_t width, int64_t heads) {
  Require(heads >= 1 && heads <= width && width % heads == 0, "a width of ", width,
          " does not divide into ", heads, " heads");
  return width / heads;
}

Outputs InferNBits(const Call& call) {
  const BlockedWeights weights = BlockedWeightsOf(call);
  Require(LastSize(call[0]) == weights.depth, "the input ", call[0].shape,
          " does not fit K = ", weights.depth);
  RequireShape(call, 5, {weights.columns});
  Shape shape = call[0].shape;
  shape.back() = weights.columns;
  return {{call[0].type, shape}};
}

Outputs InferQuantizedSum(const Call& call) {
  for (const size_t input : {1, 2, 4, 5, 6, 7}) {
    const bool is_scale = input == 1 || input == 4 || input == 6;
    Require(call.Has(input) ? call[input].count() == 1 : !is_scale, "input ", input,
            " must be one number");
  }
  return {{call[call.Has(7) ? 7 : 0].type, Broadcast(call[0].shape, call[3].shape)}};
}

Outputs InferBiased(const Call& call) {
  call.RequireSameTypes();
  RequireShape(call, 1, {call[0].rank() != 0 ? call[0].shape.back() : 1});
  return SameAsInput(call);
}

Outputs InferSimplifiedNorm(const Call& call) {
  Require(BroadcastsTo(call[1].shape, call[0].shape), "the scale ", call[1].shape,
          " does not broadcast to the input ", call[0].shape);
  Shape rows = call[0].shape;
  std::fill(rows.begin() + NormalizeAxis(call.node.Int("axis", -1), rows.size()), rows.end(), 1);
  return {{call[1].type, call[0].shape}, {TENON_FLOAT32, rows}};
}

Outputs InferSkipNorm(const Call& call) {
  call.RequireSameTypes();
  Require(BroadcastsTo(call[1].shape, call[0].shape), "the skip ", call[1].shape,
          " does not broadcast to the input ", call[0].shape);
  for (const size_t input : {2, 3, 4}) RequireShape(call, input, {LastSize(call[0])});
  Shape rows = call[0].shape;
  rows.back() = 1;
  return {{call[0].type, call[0].shape},
          {TENON_FLOAT32, rows},
          {TENON_FLOAT32, rows},
          {call[0].type, call[0].shape}};
}

Outputs InferEmbedNorm(const Call& call) {
  RequireShape(call, 0, {-1, -1});
  const int64_t width = LastSize(call[2]);
  for (const size_t input : {1, 7}) RequireShape(call, input, call[0].shape);
  for (const size_t input : {2, 3, 4}) RequireShape(call, input, {-1, width});
  for (const size_t input : {5, 6}) RequireShape(call, input, {width});
  Require(!call.Has(8) || BroadcastsTo(call[8].shape, call[0].shape),
          "position_ids do not fit input_ids ", call[0].shape);
  const TensorInfo result{call[2].type, {call[0].shape[0], call[0].shape[1], width}};
  return {result, {TENON_INT32, {call[0].shape[0]}}, result};
}

Outputs InferHeads(const Call& call) {
  const Heads h = HeadsOf(call);
  const TensorInfo result{call[0].type, {h.batch, h.queries, h.query_heads * h.value_depth}};
  if (call.node.op_type == "Attention")
    return {result, {result.type, {2, h.batch, h.key_heads, h.keys, h.depth}}};
  return {result,
          {result.type, {h.batch, h.key_heads, h.keys, h.depth}},
          {result.type, {h.batch, h.key_heads, h.keys, h.value_depth}}};
}

void ReadProjected(const Call& call, Heads& h) {
  RequireShape(call, 1, {call[0].shape[2], -1});
  const int64_t width = call[1].shape[1];
  const Shape sizes = call.node.Ints("qkv_hidden_sizes", Shape(3, width / 3));
  Require(sizes.size() == 3 && sizes[0] == sizes[1] && sizes[0] > 0 && sizes[0] <= width &&
              sizes[2] == width - 2 * sizes[0],
          "the weights ", call[1].shape, " do not split into ", sizes);
  RequireShape(call, 2, {width});
  h.depth = PerHead(sizes[0], h.query_heads);
  h.value_depth = PerHead(sizes[2], h.query_heads);
  Require(h.depth == h.value_depth || (!call.Has(4) && call.node.Output(1) == kNoValue),
          "a cache needs keys and values of one size");
  RequireShape(call, 4, {2, h.batch, h.key_heads, -1, h.depth});
  h.past = call.Has(4) ? call[4].shape[3] : 0;
  h.keys = h.past + h.queries;
}

void ReadSeparate(const Call& call, Heads& h) {
  h.depth = PerHead(call[0].shape[2], h.query_heads);
  const bool is_split = call[1].rank() == 4;
  RequireShape(
      call, 1,
      is_split ? Shape{h.batch, h.key_heads, -1, h.depth} : Shape{h.batch, -1, call[0].shape[2]});
  const int64_t added = call[1].shape[is_split ? 2 : 1];
  RequireShape(call, 2,
               is_split ? Shape{h.batch, h.key_heads, added, -1} : Shape{h.batch, added, -1});
  h.value_depth = is_split ? LastSize(call[2]) : PerHead(LastSize(call[2]), h.key_heads);
  RequireShape(call, 3, {h.query_heads * (2 * h.depth + h.value_depth)});
  RequireShape(call, 6, {h.batch, h.key_heads, -1, h.depth});
  h.past = call.Has(6) ? call[6].shape[2] : 0;
  RequireShape(call, 7, {h.batch, h.key_heads, h.past, h.value_depth});
  h.keys = h.past + added;
}

void ReadGrouped(const Call& call, Heads& h) {
  h.key_heads = call.node.Int("kv_num_heads", 0);
  PerHead(call[0].shape[2], call.Has(1) ? h.query_heads : 1);
  Require(h.query_heads <= call[0].shape[2], "num_heads is ", h.query_heads);
  PerHead(h.query_heads, h.key_heads);
  h.value_depth = h.depth =
      PerHead(call[0].shape[2], h.query_heads + (call.Has(1) ? 0 : 2 * h.key_heads));
  for (const size_t input : {1, 2})
    RequireShape(call, input, {h.batch, h.queries, h.key_heads * h.depth});
  h.past = call.Has(3) && call[3].rank() == 4 ? call[3].shape[2] : 0;
  for (const size_t input : {3, 4})
    RequireShape(call, input, {h.batch, h.key_heads, h.past, h.depth});
  Require(call[5].count() == h.batch && call.Int(6) >= h.queries,
          "seqlens_k or total_sequence_length does not fit the query ", call[0].shape);
  h.keys = std::max(h.past, call.Int(6));
}

const OperatorFamily kContributedFamily{
    {"com.microsoft.Attention", 1, InferHeads},
    {"com.microsoft.BiasGelu", 1, InferBiased},
    {"com.microsoft.EmbedLayerNormalization", 1, InferEmbedNorm},
    {"com.microsoft.FastGelu", 1, InferBiased},
    {"com.microsoft.Gelu", 1, SameAsInput},
    {"com.microsoft.GroupQueryAttention", 1, InferHeads, 1 << 6},
    {"com.microsoft.MatMulNBits", 1, InferNBits},
    {"com.microsoft.MultiHeadAttention", 1, InferHeads},
    {"com.microsoft.QLinearAdd", 1, InferQuantizedSum},
    {"com.microsoft.QuickGelu", 1, SameAsInput},
    {"com.microsoft.RotaryEmbedding", 1, SameAsInput},
    {"com.microsoft.SkipLayerNormalization", 1, InferSkipNorm},
    {"com.microsoft.SkipSimplifiedLayerNormalization", 1, InferSkipNorm},
    {"SimplifiedLayerNormalization", 1, InferSimplifiedNorm},
};

}  // namespace

BlockedWeights BlockedWeightsOf(const Call& call) {
  const Node& node = call.node;
  BlockedWeights w{node.Int("K", 0), node.Int("N", 0), node.Int("bits", 4),
                   node.Int("block_size", 0)};
  const bool is_valid = ElementCount(Shape{w.depth, w.columns}) != 0 &&
                        (w.bits == 2 || w.bits == 4 || w.bits == 8) && w.block >= 16 &&
                        w.block <= 4096 && std::has_single_bit<uint64_t>(w.block);
  Require(is_valid, "K, N, bits and block_size are ", Shape{w.depth, w.columns, w.bits, w.block});
  w.blocks = DivideUp(w.depth, w.block);
  const int64_t count = w.columns * w.blocks;
  Require(call[1].type == TENON_UINT8 && call[1].count() == count * w.block * w.bits / 8 &&
              call[2].count() == count,
          "the weights ", call[1].shape, " and scales ", call[2].shape,
          " do not fit its attributes");
  Require(!call.Has(3) || call[3].count() == (call[3].type == TENON_UINT8
                                                  ? w.columns * DivideUp(w.blocks * w.bits, 8)
                                                  : count),
          "the zero points do not fit its attributes");
  return w;
}

Heads HeadsOf(const Call& call) {
  RequireShape(call, 0, {-1, -1, -1});
  const int64_t heads = call.node.Int("num_heads", 0);
  Heads h{.batch = call[0].shape[0],
          .queries = call[0].shape[1],
          .query_heads = heads,
          .key_heads = heads};
  (call.node.op_type == "Attention"            ? ReadProjected
   : call.node.op_type == "MultiHeadAttention" ? ReadSeparate
                                               : ReadGrouped)(call, h);
  return h;
}

}  // namespace tenon::sdk
