#include "tenon/sdk/planning/kernels/attention.h"

#include "plugins/vulkan/call.h"
#include "plugins/vulkan/ops/fused.h"

namespace tenon::vulkan {
namespace {

#include "plugins/vulkan/shaders/attention.inc"

constexpr uint32_t kAttentionCode[] = {
#include "plugins/vulkan/attention.spv"
};
constexpr Shader kAttention{"attention", kAttentionCode};

}  // namespace

void PlanAttention(Planner& planner, const sdk::AttentionMatch& match, sdk::ValueId output) {
  const sdk::Shape& shape = planner.Info(output).shape;
  const int64_t queries = shape.end()[-2];
  const int64_t width = shape.back();
  const int64_t keys = planner.Info(match.key).shape.back();
  const int64_t depth = planner.Info(match.query).shape.back();
  const auto per_head = [&](sdk::ValueId value, int64_t rows, int64_t columns) {
    sdk::Shape target = shape;
    target.end()[-2] = rows;
    target.back() = columns;
    return planner.Get(value).BroadcastTo(target);
  };
  const Tensor query = per_head(match.query, queries, depth);
  const Tensor result = sdk::NewAttentionResult(planner, TENON_FLOAT32, shape, query);
  std::vector<Tensor> tensors{result, query, per_head(match.key, depth, keys),
                              per_head(match.value, keys, width)};
  if (match.mask != sdk::kNoValue) tensors.push_back(per_head(match.mask, queries, keys));

  Call call(planner, AttentionParams{.keys = Narrow(keys),
                                     .nan_to_zero = Flag(match.nan_to_zero),
                                     .query_scale = match.query_scale,
                                     .key_scale = match.key_scale,
                                     .score_scale = match.score_scale});
  call.rank = call.BindViews(tensors, 2);
  const int64_t heads = result.count() / queries / width;
  call.Launch(
      kAttention, AttentionVariant{Narrow(depth), Narrow(width), Flag(match.mask != sdk::kNoValue)},
      heads * sdk::DivideUp(queries, kQueriesPerGroup) * sdk::DivideUp(width, kColumnsPerGroup));
  planner.Set(output, result);
}

}  // namespace tenon::vulkan
