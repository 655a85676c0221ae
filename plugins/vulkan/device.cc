#include "plugins/vulkan/device.h"

#include <vma/vk_mem_alloc.h>

#include "plugins/vulkan/features.h"

namespace tenon::vulkan {

Device::Device(Api api, Adapter adapter) : api_(std::move(api)), adapter_(std::move(adapter)) {
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = adapter_.queue_family,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const bool cooperates = adapter_.cooperative.has_value();
  Features features;
  for (const auto& [name, flag] : features.Required()) *flag = VK_TRUE;
  for (VkBool32* flag : features.ForCooperative()) *flag = cooperates ? VK_TRUE : VK_FALSE;
  const VkDeviceCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .pNext = features.Chain(cooperates),
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &queue,
      .enabledExtensionCount = cooperates ? uint32_t{kCooperativeExtensions.size()} : 0,
      .ppEnabledExtensionNames = kCooperativeExtensions.data()};
  VkDevice device = nullptr;
  Check(api_.CreateDevice(adapter_.handle, &info, nullptr, &device), "open the device");
  device_ = {device, [destroy = api_.DestroyDevice](VkDevice owned) { destroy(owned, nullptr); }};
  api_.GetDeviceQueue(device, adapter_.queue_family, 0, &queue_);

  const VmaVulkanFunctions functions{.vkGetInstanceProcAddr = api_.GetInstanceProcAddr,
                                     .vkGetDeviceProcAddr = api_.GetDeviceProcAddr};
  const VmaAllocatorCreateInfo memory{.flags = VMA_ALLOCATOR_CREATE_BUFFER_DEVICE_ADDRESS_BIT,
                                      .physicalDevice = adapter_.handle,
                                      .device = device,
                                      .preferredLargeHeapBlockSize = size_t{64} << 20,
                                      .pVulkanFunctions = &functions,
                                      .instance = api_.instance.get(),
                                      .vulkanApiVersion = kApiVersion};
  VmaAllocator allocator = nullptr;
  Check(vmaCreateAllocator(&memory, &allocator), "create an allocator");
  allocator_ = {allocator, vmaDestroyAllocator};
}

void Device::CheckQueue(VkResult result, const char* action) {
  if (result == VK_ERROR_DEVICE_LOST) is_lost_ = true;
  Check(result, action);
}

void Device::Submit(VkCommandBuffer commands, VkFence fence) {
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &commands};
  const std::scoped_lock lock(queue_mutex_);
  CheckQueue(is_lost_ ? VK_ERROR_DEVICE_LOST : api_.QueueSubmit(queue_, 1, &info, fence),
             "submit work");
}

void Device::Wait(VkFence fence) {
  // After any failure here, nothing says that the work has stopped, so the device is given up.
  VkResult result = api_.WaitForFences(handle(), 1, &fence, VK_TRUE, UINT64_MAX);
  if (result == VK_SUCCESS) result = api_.ResetFences(handle(), 1, &fence);
  CheckQueue(result == VK_SUCCESS ? result : VK_ERROR_DEVICE_LOST, "finish its work");
}

}  // namespace tenon::vulkan
