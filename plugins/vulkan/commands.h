#ifndef TENON_PLUGINS_VULKAN_COMMANDS_H_
#define TENON_PLUGINS_VULKAN_COMMANDS_H_

#include "plugins/vulkan/buffer.h"
#include "plugins/vulkan/shader.h"

namespace tenon::vulkan {

// A command buffer that is recorded once and run any number of times, by one thread at a time. It
// sees all that earlier ones wrote. Within it, commands overlap up to the next barrier.
class Commands {
 public:
  explicit Commands(Device& device, uint32_t timestamp_count = 0);

  void Copy(const Buffer& from, size_t from_offset, const Buffer& to, size_t to_offset,
            size_t size) const;
  // `max_groups` bounds the grid's first axis.
  void Dispatch(VkPipelineLayout layout, VkPipeline pipeline, const Launch& launch,
                uint32_t max_groups) const;
  void Barrier() const;
  // Notes the time when all commands before it have ended.
  void Timestamp(uint32_t index) const;
  void End() const;

  void Submit() const { device_.Submit(buffer_, fence_.get()); }
  // Returns once the results are visible to the host.
  void Wait() const { device_.Wait(fence_.get()); }
  // Of the last run, in nanoseconds since the first of them.
  std::vector<int64_t> Timestamps() const;

 private:
  void BarrierTo(VkPipelineStageFlags stages, VkAccessFlags accesses) const;

  Device& device_;
  Owned<VkCommandPool> pool_;
  Owned<VkFence> fence_;
  Owned<VkQueryPool> timestamps_;
  uint32_t timestamp_count_;
  VkCommandBuffer buffer_ = nullptr;
};

}  // namespace tenon::vulkan

#endif  // TENON_PLUGINS_VULKAN_COMMANDS_H_
