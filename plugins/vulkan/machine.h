#ifndef TENON_PLUGINS_VULKAN_MACHINE_H_
#define TENON_PLUGINS_VULKAN_MACHINE_H_

#include "plugins/vulkan/gpu.h"
#include "tenon/sdk/provider.h"

namespace tenon::vulkan {

inline constexpr tenon_option_spec kOptions[] = {
    sdk::OptionSpec("device", "best", "An index or a part of a name. The best is a discrete GPU"),
    sdk::OptionSpec("occupancy", "device",
                    "How many workgroups keep the device busy. Smaller products are split"),
    sdk::OptionSpec("max_groups", "device",
                    "A lower limit on the workgroups along a grid's first axis"),
    sdk::OptionSpec("max_buffer", "device",
                    "A lower limit on the bytes of a weight or of a run's workspace"),
};

// What a session runs on, with its options applied.
struct Machine {
  explicit Machine(const sdk::Host& session);

  sdk::Host host;
  std::shared_ptr<Gpu> gpu;
  int64_t occupancy;
  uint32_t max_groups;
  uint64_t max_buffer;
  // Set if products have float16 factors.
  std::optional<CooperativeShape> cooperative;
};

}  // namespace tenon::vulkan

#endif  // TENON_PLUGINS_VULKAN_MACHINE_H_
