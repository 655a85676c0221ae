#include "plugins/vulkan/api.h"

#include <dlfcn.h>

#include "tenon/sdk/error.h"

namespace tenon::vulkan {

Api::Api() {
  // It stays loaded, as drivers expect.
  void* const loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  if (loader == nullptr)
    sdk::Fail(TENON_NOT_FOUND, "the Vulkan loader is not installed: ", dlerror());
  GetInstanceProcAddr =
      reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(loader, "vkGetInstanceProcAddr"));
  sdk::Require(GetInstanceProcAddr != nullptr, "libvulkan.so.1 is not a Vulkan loader");

  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pEngineName = "Tenon",
                                      .apiVersion = kApiVersion};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application};
  VkInstance handle = nullptr;
  const VkResult result = reinterpret_cast<PFN_vkCreateInstance>(
      GetInstanceProcAddr(nullptr, "vkCreateInstance"))(&info, nullptr, &handle);
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
    sdk::Fail(TENON_NOT_FOUND, "no Vulkan driver is installed");
  Check(result, "start");

#define TENON_LOAD(name) \
  name = reinterpret_cast<PFN_vk##name>(GetInstanceProcAddr(handle, "vk" #name));
  TENON_VULKAN_FUNCTIONS(TENON_LOAD)
#undef TENON_LOAD
  instance = {handle, [destroy = DestroyInstance](VkInstance owned) { destroy(owned, nullptr); }};
}

void Check(VkResult result, const char* action) {
  if (result == VK_SUCCESS) return;
  if (result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY) {
    sdk::Fail(TENON_OUT_OF_MEMORY, "Vulkan cannot ", action, ": out of memory");
  }
  if (result == VK_ERROR_DEVICE_LOST)
    sdk::Fail(TENON_FAILED, "Vulkan cannot ", action, ": the device is lost");
  sdk::Fail(TENON_FAILED, "Vulkan cannot ", action, ": VkResult ", static_cast<int>(result));
}

}  // namespace tenon::vulkan
