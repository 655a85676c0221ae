// Vulkan's functions, from the system's loader. Nothing links to it, so its absence is an error
// that names it, and only for those who ask for this provider.
#ifndef TENON_PLUGINS_VULKAN_API_H_
#define TENON_PLUGINS_VULKAN_API_H_

#include <vulkan/vulkan_core.h>

#include <memory>

namespace tenon::vulkan {

// clang-format off
#define TENON_VULKAN_FUNCTIONS(F)                                                                  \
  F(AllocateCommandBuffers) F(BeginCommandBuffer) F(CmdBindPipeline) F(CmdCopyBuffer)              \
  F(CmdDispatch) F(CmdPipelineBarrier) F(CmdPushConstants) F(CmdResetQueryPool)                    \
  F(CmdWriteTimestamp) F(CreateCommandPool) F(CreateComputePipelines) F(CreateDevice)              \
  F(CreateFence) F(CreatePipelineCache) F(CreatePipelineLayout) F(CreateQueryPool)                 \
  F(CreateShaderModule) F(DestroyCommandPool) F(DestroyDevice) F(DestroyFence) F(DestroyInstance)  \
  F(DestroyPipeline) F(DestroyPipelineCache) F(DestroyPipelineLayout) F(DestroyQueryPool)          \
  F(DestroyShaderModule) F(EndCommandBuffer) F(EnumerateDeviceExtensionProperties)                 \
  F(EnumeratePhysicalDevices) F(GetBufferDeviceAddress) F(GetDeviceProcAddr) F(GetDeviceQueue)     \
  F(GetPhysicalDeviceCooperativeMatrixPropertiesKHR) F(GetPhysicalDeviceFeatures2)                 \
  F(GetPhysicalDeviceProperties) F(GetPhysicalDeviceProperties2)                                   \
  F(GetPhysicalDeviceQueueFamilyProperties) F(GetPipelineCacheData) F(GetQueryPoolResults)         \
  F(QueueSubmit) F(ResetFences) F(WaitForFences)
// clang-format on

inline constexpr uint32_t kApiVersion = VK_API_VERSION_1_2;

// Destroys a Vulkan object with its last copy.
template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

// An instance, with its functions under Vulkan's names less the "vk".
struct Api {
  Api();

  PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
#define TENON_DECLARE(name) PFN_vk##name name;
  TENON_VULKAN_FUNCTIONS(TENON_DECLARE)
#undef TENON_DECLARE
  Owned<VkInstance> instance;
};

// Throws unless it is a success. `action` completes "Vulkan cannot ...".
void Check(VkResult result, const char* action);

}  // namespace tenon::vulkan

#endif  // TENON_PLUGINS_VULKAN_API_H_
