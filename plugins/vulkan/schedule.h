// A plan's launches of shaders, and which of them must wait for which.
#ifndef TENON_PLUGINS_VULKAN_SCHEDULE_H_
#define TENON_PLUGINS_VULKAN_SCHEDULE_H_

#include "plugins/vulkan/shader.h"
#include "tenon/sdk/planning/plan.h"

namespace tenon::vulkan {

// A buffer that a dispatch uses.
struct Access {
  size_t field;  // The offset in the parameters that gets its address.
  sdk::Ref<std::byte> ref;
  bool writes;
};

struct Dispatch {
  const sdk::Node* node;
  Specialization pipeline;
  int group_count;
  std::vector<std::byte> params;
  std::vector<Access> accesses;
  bool waits = false;  // For all that come before it.
};

// Drops the dispatches whose results nothing reads, and sets `waits` only where one depends on
// another, so that small ones share the device.
void Schedule(std::vector<Dispatch>& dispatches, std::span<const sdk::BufferPlace> places);

}  // namespace tenon::vulkan

#endif  // TENON_PLUGINS_VULKAN_SCHEDULE_H_
