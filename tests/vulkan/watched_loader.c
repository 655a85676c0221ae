// Stands between the provider and the loader at REAL_LOADER. It counts some calls, and changes
// their outcome as VULKAN_TROUBLE says at the time.

#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

#define EXPORT __attribute__((visibility("default")))

// NOLINTBEGIN(misc-use-internal-linkage): the provider and the tests look these up by name.

EXPORT _Atomic long submits, recordings, dispatches, device_bytes, filled_caches;

// clang-format off
#define WATCHED(F)                                                                                 \
  F(BeginCommandBuffer) F(CmdDispatch) F(CmdPipelineBarrier) F(CreateBuffer)                       \
  F(CreatePipelineCache) F(EnumerateDeviceExtensionProperties) F(EnumeratePhysicalDevices)         \
  F(GetDeviceProcAddr) F(GetPhysicalDeviceProperties) F(QueueSubmit)
// clang-format on

#define DECLARE(name) static PFN_vk##name real##name;
WATCHED(DECLARE)

static int described_devices;

static bool Has(const char* trouble) {
  const char* current = getenv("VULKAN_TROUBLE");
  return current != NULL && strcmp(current, trouble) == 0;
}

static VkResult BeginCommandBuffer(VkCommandBuffer commands, const VkCommandBufferBeginInfo* info) {
  ++recordings;
  return realBeginCommandBuffer(commands, info);
}

static void CmdDispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
  ++dispatches;
  if (Has("small_grid") && x > 7) abort();
  realCmdDispatch(commands, x, y, z);
}

static void CmdPipelineBarrier(VkCommandBuffer commands, VkPipelineStageFlags before,
                               VkPipelineStageFlags after, VkDependencyFlags flags, uint32_t count,
                               const VkMemoryBarrier* barriers, uint32_t buffer_count,
                               const VkBufferMemoryBarrier* buffers, uint32_t image_count,
                               const VkImageMemoryBarrier* images) {
  if (Has("no_barriers")) return;
  realCmdPipelineBarrier(commands, before, after, flags, count, barriers, buffer_count, buffers,
                         image_count, images);
}

static VkResult CreateBuffer(VkDevice device, const VkBufferCreateInfo* info,
                             const VkAllocationCallbacks* callbacks, VkBuffer* buffer) {
  if (Has("no_memory")) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  if ((info->usage & VK_BUFFER_USAGE_STORAGE_BUFFER_BIT) != 0) device_bytes += (long)info->size;
  return realCreateBuffer(device, info, callbacks, buffer);
}

static VkResult CreatePipelineCache(VkDevice device, const VkPipelineCacheCreateInfo* info,
                                    const VkAllocationCallbacks* callbacks,
                                    VkPipelineCache* cache) {
  if (info->initialDataSize != 0) ++filled_caches;
  return realCreatePipelineCache(device, info, callbacks, cache);
}

static VkResult EnumerateDeviceExtensionProperties(VkPhysicalDevice device, const char* layer,
                                                   uint32_t* count,
                                                   VkExtensionProperties* extensions) {
  const VkResult result = realEnumerateDeviceExtensionProperties(device, layer, count, extensions);
  if (Has("no_extensions")) *count = 0;
  return result;
}

static VkResult EnumeratePhysicalDevices(VkInstance instance, uint32_t* count,
                                         VkPhysicalDevice* devices) {
  const VkResult result = realEnumeratePhysicalDevices(instance, count, devices);
  described_devices = 0;
  if (Has("no_device")) *count = 0;
  if (Has("three_devices")) *count = 3;
  if (Has("three_devices") && devices != NULL) devices[1] = devices[2] = devices[0];
  return result;
}

static void GetPhysicalDeviceProperties(VkPhysicalDevice device,
                                        VkPhysicalDeviceProperties* properties) {
  realGetPhysicalDeviceProperties(device, properties);
  if (Has("new_driver")) ++properties->driverVersion;
  const int index = Has("three_devices") ? described_devices++ : 0;
  if (index != 1 && index != 2) return;
  static const char kNames[][8] = {"Old GPU", "New GPU"};
  memcpy(properties->deviceName, kNames[index - 1], sizeof(kNames[0]));
  properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  if (index == 1) properties->apiVersion = VK_API_VERSION_1_1;
}

static VkResult QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo* work,
                            VkFence fence) {
  ++submits;
  return Has("lost") ? VK_ERROR_DEVICE_LOST : realQueueSubmit(queue, count, work, fence);
}

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char* name) {
  if (strcmp(name, "vkCreateBuffer") == 0) return (PFN_vkVoidFunction)CreateBuffer;
  return realGetDeviceProcAddr(device, name);
}

EXPORT PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char* name) {
  const PFN_vkGetInstanceProcAddr find = (PFN_vkGetInstanceProcAddr)dlsym(
      dlopen(getenv("REAL_LOADER"), RTLD_NOW), "vkGetInstanceProcAddr");
#define INTERCEPT(function)                                                                \
  if (instance != NULL) real##function = (PFN_vk##function)find(instance, "vk" #function); \
  if (strcmp(name, "vk" #function) == 0) return (PFN_vkVoidFunction)(function);
  WATCHED(INTERCEPT)
  return find(instance, name);
}
// NOLINTEND(misc-use-internal-linkage)
