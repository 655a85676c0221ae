// Gather, GatherElements and GatherND.
#include "plugins/vulkan/call.h"
#include "plugins/vulkan/kernel.h"
#include "tenon/sdk/ops/indexing.h"

namespace tenon::vulkan {
namespace {

#include "plugins/vulkan/shaders/gather.inc"

constexpr uint32_t kGatherCode[] = {
#include "plugins/vulkan/gather.spv"
};
constexpr Shader kGather{"gather", kGatherCode};

void InsertZeros(sdk::Shape& strides, size_t position, size_t count) {
  strides.insert(strides.begin() + static_cast<ptrdiff_t>(position), count, 0);
}

void PlanGather(Planner& planner, const sdk::Node& node) {
  const Tensor data = planner.Input(node, 0);
  const Tensor indices = planner.Dense(planner.Input(node, 1));
  const Tensor result = planner.New(data.type, planner.Info(node.outputs[0]).shape);
  const bool is_nd = node.Is("GatherND");
  const size_t first =
      is_nd ? sdk::GatherBatchAxes(planner.CallOf(node)) : sdk::IndexedAxis(planner.CallOf(node));
  const size_t count = is_nd ? indices.shape().back() : 1;
  const size_t after = data.rank() - first - count;
  if (count > kMaxRank)
    sdk::Fail(TENON_UNSUPPORTED, "the shader takes indices of up to ", kMaxRank, " axes");

  // Both as views of the result's shape.
  sdk::Layout from = data.layout;
  from.strides.erase(from.strides.begin() + static_cast<ptrdiff_t>(first),
                     from.strides.end() - static_cast<ptrdiff_t>(after));
  InsertZeros(from.strides, first, result.rank() - first - after);
  sdk::Layout at = indices.layout;
  if (is_nd) at.strides.pop_back();
  if (node.Is("Gather")) InsertZeros(at.strides, 0, first);
  at.strides.resize(result.rank());
  from.shape = at.shape = result.shape();

  Call<GatherParams> call(planner);
  RequireCountable(data.layout);
  for (size_t i = 0; i < count; ++i) {
    call.indexed_sizes[i] = Narrow(data.shape()[first + i]);
    call.indexed_strides[i] = Narrow(data.layout.strides[first + i]);
  }
  const int rank = call.BindViews(std::array{result, data.With(from), indices.With(at)});
  call.LaunchPerElement(kGather,
                        GatherVariant{rank, static_cast<int>(count), data.type, indices.type},
                        result.count());
  planner.Set(node.outputs[0], result);
}

const KernelFamily kFamily{
    {"Gather", kDeviceTypes, PlanGather},
    {"GatherElements", kDeviceTypes, PlanGather},
    {"GatherND", kDeviceTypes, PlanGather},
};

}  // namespace
}  // namespace tenon::vulkan
