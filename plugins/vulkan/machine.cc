#include "plugins/vulkan/machine.h"

#include <algorithm>
#include <charconv>

namespace tenon::vulkan {
namespace {

uint64_t NumberOption(const sdk::Host& host, std::string_view name, uint64_t of_device) {
  const std::string_view text = host.Option(name);
  if (text == "device") return of_device;
  uint64_t number = 0;
  const char* const end = text.data() + text.size();
  sdk::Require(std::from_chars(text.data(), end, number).ptr == end && number != 0, "vulkan.", name,
               " is '", text, "', expected 'device' or a positive number");
  return number;
}

uint64_t LimitOption(const sdk::Host& host, std::string_view name, uint64_t of_device) {
  return std::min(NumberOption(host, name, of_device), of_device);
}

// Vulkan does not say how many compute units a device has.
uint64_t TypicalOccupancy(VkPhysicalDeviceType type) {
  return type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? 256
         : type == VK_PHYSICAL_DEVICE_TYPE_CPU        ? 8
                                                      : 48;
}

}  // namespace

Machine::Machine(const sdk::Host& session) : host(session), gpu(Gpu::Open(host.Option("device"))) {
  constexpr uint64_t kMaxOccupancy = 1 << 16;
  const Adapter& adapter = gpu->device.adapter();
  occupancy = static_cast<int64_t>(
      std::min(NumberOption(host, "occupancy", TypicalOccupancy(adapter.properties.deviceType)),
               kMaxOccupancy));
  max_groups =
      LimitOption(host, "max_groups", adapter.properties.limits.maxComputeWorkGroupCount[0]);
  max_buffer = LimitOption(host, "max_buffer", adapter.max_allocation);
  if (host.precision() == TENON_PRECISION_FLOAT16) cooperative = adapter.cooperative;
}

}  // namespace tenon::vulkan
