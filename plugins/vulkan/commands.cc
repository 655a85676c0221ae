#include "plugins/vulkan/commands.h"

#include "tenon/sdk/error.h"

namespace tenon::vulkan {
namespace {

constexpr VkPipelineStageFlags kStages =
    VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags kWrites = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;

}  // namespace

Commands::Commands(Device& device, uint32_t timestamp_count)
    : device_(device),
      pool_(device.Create(device.api().CreateCommandPool, device.api().DestroyCommandPool,
                          {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                           .queueFamilyIndex = device.adapter().queue_family})),
      fence_(device.Create(device.api().CreateFence, device.api().DestroyFence,
                           {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO})),
      timestamp_count_(timestamp_count) {
  const Api& api = device.api();
  const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                         .commandPool = pool_.get(),
                                         .commandBufferCount = 1};
  Check(api.AllocateCommandBuffers(device.handle(), &info, &buffer_), "allocate commands");
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  Check(api.BeginCommandBuffer(buffer_, &begin), "record commands");
  Barrier();
  if (timestamp_count == 0) return;
  timestamps_ = device.Create(api.CreateQueryPool, api.DestroyQueryPool,
                              {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                               .queryType = VK_QUERY_TYPE_TIMESTAMP,
                               .queryCount = timestamp_count});
  api.CmdResetQueryPool(buffer_, timestamps_.get(), 0, timestamp_count);
}

void Commands::BarrierTo(VkPipelineStageFlags stages, VkAccessFlags accesses) const {
  const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, kWrites, accesses};
  device_.api().CmdPipelineBarrier(buffer_, kStages, stages, 0, 1, &barrier, 0, nullptr, 0,
                                   nullptr);
}

void Commands::Barrier() const {
  BarrierTo(kStages, kWrites | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT);
}

void Commands::Copy(const Buffer& from, size_t from_offset, const Buffer& to, size_t to_offset,
                    size_t size) const {
  const VkBufferCopy region{from_offset, to_offset, size};
  if (size != 0) device_.api().CmdCopyBuffer(buffer_, from.handle(), to.handle(), 1, &region);
}

void Commands::Dispatch(VkPipelineLayout layout, VkPipeline pipeline, const Launch& launch,
                        uint32_t max_groups) const {
  const Api& api = device_.api();
  const auto count = static_cast<uint32_t>(launch.group_count);
  const uint32_t rows = (count - 1) / max_groups + 1;
  if (rows > device_.adapter().properties.limits.maxComputeWorkGroupCount[1]) {
    sdk::Fail(TENON_UNSUPPORTED, count, " workgroups do not fit the device's grid");
  }
  api.CmdBindPipeline(buffer_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  api.CmdPushConstants(buffer_, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(launch), &launch);
  api.CmdDispatch(buffer_, (count - 1) / rows + 1, rows, 1);
}

void Commands::Timestamp(uint32_t index) const {
  device_.api().CmdWriteTimestamp(buffer_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps_.get(),
                                  index);
}

void Commands::End() const {
  BarrierTo(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
  Check(device_.api().EndCommandBuffer(buffer_), "record commands");
}

std::vector<int64_t> Commands::Timestamps() const {
  std::vector<int64_t> times(timestamp_count_);
  Check(device_.api().GetQueryPoolResults(device_.handle(), timestamps_.get(), 0, timestamp_count_,
                                          times.size() * sizeof(int64_t), times.data(),
                                          sizeof(int64_t),
                                          VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
        "read its clock");
  const double period = device_.adapter().properties.limits.timestampPeriod;
  for (int64_t first = times.front(); int64_t& time : times)
    time = static_cast<int64_t>(static_cast<double>(time - first) * period);
  return times;
}

}  // namespace tenon::vulkan
