#ifndef TENON_PLUGINS_VULKAN_BUFFER_H_
#define TENON_PLUGINS_VULKAN_BUFFER_H_

#include "plugins/vulkan/device.h"
#include "tenon/abi/tensor.h"

VK_DEFINE_HANDLE(VmaAllocation)

namespace tenon::vulkan {

class Buffer {
 public:
  // `memory` is TENON_DEVICE_OWN or TENON_DEVICE_PINNED.
  Buffer(const Device& device, tenon_device memory, size_t size);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  VkBuffer handle() const { return buffer_; }
  // Where shaders see the device's own memory, or where the host sees pinned memory, coherently.
  std::byte* data() const { return data_; }
  // No other buffer ever has it, whereas handles and addresses are used again.
  uint64_t serial() const { return serial_; }

 private:
  VmaAllocator allocator_;
  uint64_t serial_;
  VkBuffer buffer_ = nullptr;
  VmaAllocation allocation_ = nullptr;
  std::byte* data_ = nullptr;
};

}  // namespace tenon::vulkan

#endif  // TENON_PLUGINS_VULKAN_BUFFER_H_
