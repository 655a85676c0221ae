// The features that the shaders need, listed once for asking about them and for enabling them.
#ifndef TENON_PLUGINS_VULKAN_FEATURES_H_
#define TENON_PLUGINS_VULKAN_FEATURES_H_

#include <vulkan/vulkan_core.h>

#include <array>
#include <utility>

namespace tenon::vulkan {

inline constexpr std::array kCooperativeExtensions{VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME,
                                                   VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME};

class Features {
 public:
  VkPhysicalDeviceFeatures2* Chain(bool with_cooperative) {
    first_.pNext = &newer_;
    newer_.pNext = with_cooperative ? &matrices_ : nullptr;
    matrices_.pNext = &subgroups_;
    return &first_;
  }

  std::array<std::pair<const char*, VkBool32*>, 3> Required() {
    return {{{"shaderInt64", &first_.features.shaderInt64},
             {"bufferDeviceAddress", &newer_.bufferDeviceAddress},
             {"storageBuffer8BitAccess", &newer_.storageBuffer8BitAccess}}};
  }

  std::array<VkBool32*, 4> ForCooperative() {
    return {&newer_.shaderFloat16, &newer_.vulkanMemoryModel, &matrices_.cooperativeMatrix,
            &subgroups_.computeFullSubgroups};
  }

 private:
  VkPhysicalDeviceFeatures2 first_{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan12Features newer_{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR};
  VkPhysicalDeviceSubgroupSizeControlFeatures subgroups_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES};
};

}  // namespace tenon::vulkan

#endif  // TENON_PLUGINS_VULKAN_FEATURES_H_
