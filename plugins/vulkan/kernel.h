// The kernels with shaders of their own. Each file in ops/ registers one family.
#ifndef TENON_PLUGINS_VULKAN_KERNEL_H_
#define TENON_PLUGINS_VULKAN_KERNEL_H_

#include "plugins/vulkan/planner.h"
#include "tenon/sdk/planning/kernel.h"

namespace tenon::vulkan {

inline constexpr sdk::TypeSet kDeviceTypes =
    sdk::SetOf(TENON_FLOAT32, TENON_INT32, TENON_INT64, TENON_BOOL);

using Arrange = Arrangement (*)(const sdk::Node& node, const sdk::Layout& weights);
using KernelFamily = sdk::KernelFamily<sdk::Kernel<Planner, Arrange>>;

}  // namespace tenon::vulkan

#endif  // TENON_PLUGINS_VULKAN_KERNEL_H_
