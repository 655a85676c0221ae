#ifndef TENON_PLUGINS_VULKAN_OPS_MAP_H_
#define TENON_PLUGINS_VULKAN_OPS_MAP_H_

#include "plugins/vulkan/call.h"

namespace tenon::vulkan {

#include "plugins/vulkan/shaders/map.inc"

}  // namespace tenon::vulkan

#endif  // TENON_PLUGINS_VULKAN_OPS_MAP_H_
