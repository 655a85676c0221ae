#ifndef TENON_PLUGINS_VULKAN_ADAPTER_H_
#define TENON_PLUGINS_VULKAN_ADAPTER_H_

#include <optional>
#include <string>
#include <vector>

#include "plugins/vulkan/api.h"

namespace tenon::vulkan {

// A product of float16 matrices that a subgroup adds to float32 sums in one operation.
struct CooperativeShape {
  int rows;
  int columns;
  int depth;
};

// A physical device.
struct Adapter {
  VkPhysicalDevice handle;
  VkPhysicalDeviceProperties properties;
  uint32_t queue_family = 0;
  bool has_timestamps = false;
  int subgroup_size = 0;
  uint64_t max_allocation = 0;
  std::optional<CooperativeShape> cooperative;
  std::string lack;  // What the shaders need and it does not have, or "".
};

// Those that will do come first, and discrete GPUs first among them.
std::vector<Adapter> ListAdapters(const Api& api);

// `choice` is "best", an index, or a part of a name.
size_t ChooseAdapter(const std::vector<Adapter>& adapters, std::string_view choice);

// As users should read it.
std::string TextOf(const Adapter& adapter);

}  // namespace tenon::vulkan

#endif  // TENON_PLUGINS_VULKAN_ADAPTER_H_
