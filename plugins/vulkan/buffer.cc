#include "plugins/vulkan/buffer.h"

#include <vma/vk_mem_alloc.h>

#include <algorithm>
#include <bit>

#include "tenon/sdk/error.h"
#include "tenon/sdk/shape.h"

namespace tenon::vulkan {

Buffer::Buffer(const Device& device, tenon_device memory, size_t size)
    : allocator_(device.allocator()) {
  static std::atomic<uint64_t> count = 0;
  serial_ = ++count;
  constexpr size_t kAlignment = 64;
  if (size > device.adapter().max_allocation - kAlignment) {
    sdk::Fail(TENON_OUT_OF_MEMORY, size,
              " bytes do not fit one buffer of the device, whose limit is ",
              device.adapter().max_allocation);
  }
  const bool is_pinned = memory == TENON_DEVICE_PINNED;
  // Shaders read halves in pairs, so the last one needs a neighbour.
  VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = (size / kAlignment + 1) * kAlignment,
      .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  VmaAllocationCreateInfo wish{.usage = is_pinned ? VMA_MEMORY_USAGE_AUTO_PREFER_HOST
                                                  : VMA_MEMORY_USAGE_AUTO_PREFER_DEVICE};
  if (is_pinned) {
    wish.flags = VMA_ALLOCATION_CREATE_HOST_ACCESS_RANDOM_BIT | VMA_ALLOCATION_CREATE_MAPPED_BIT;
    wish.requiredFlags = VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  } else {
    info.usage |= VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    // Or a full device would quietly work across the bus.
    wish.requiredFlags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  }
  VmaAllocationInfo allocated{};
  Check(vmaCreateBufferWithAlignment(allocator_, &info, &wish, kAlignment, &buffer_, &allocation_,
                                     &allocated),
        "allocate a buffer");
  const VkBufferDeviceAddressInfo query{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr,
                                        buffer_};
  data_ =
      is_pinned
          ? static_cast<std::byte*>(allocated.pMappedData)
          : std::bit_cast<std::byte*>(device.api().GetBufferDeviceAddress(device.handle(), &query));
}

Buffer::~Buffer() { vmaDestroyBuffer(allocator_, buffer_, allocation_); }

}  // namespace tenon::vulkan
