#ifndef TENON_PLUGINS_VULKAN_MEMORY_H_
#define TENON_PLUGINS_VULKAN_MEMORY_H_

#include <map>

#include "plugins/vulkan/buffer.h"
#include "tenon/sdk/device_memory.h"

namespace tenon::vulkan {

// The memory that the host allocates, for tensors and for working space.
class Memory final : public sdk::DeviceMemory {
 public:
  // Each allocation keeps `owner` alive, which owns this and the device.
  Memory(Device& device, std::function<std::shared_ptr<void>()> owner)
      : device_(device), owner_(std::move(owner)) {}

  std::shared_ptr<void> Allocate(tenon_device memory, size_t byte_count) override;
  std::function<void()> StartCopy(void* to, tenon_device to_memory, const void* from,
                                  size_t byte_count) override;

  // The allocation that starts here.
  const Buffer& Find(tenon_device memory, const void* data);

 private:
  Device& device_;
  std::function<std::shared_ptr<void>()> owner_;
  std::mutex mutex_;
  std::map<std::pair<tenon_device, const void*>, std::unique_ptr<Buffer>> buffers_;
};

}  // namespace tenon::vulkan

#endif  // TENON_PLUGINS_VULKAN_MEMORY_H_
