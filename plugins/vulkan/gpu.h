#ifndef TENON_PLUGINS_VULKAN_GPU_H_
#define TENON_PLUGINS_VULKAN_GPU_H_

#include "plugins/vulkan/memory.h"
#include "plugins/vulkan/pipelines.h"

namespace tenon::vulkan {

// What all sessions of a process share on one device. It lives for as long as any of them, or any
// tensor on it.
struct Gpu : std::enable_shared_from_this<Gpu> {
  // `choice` is the `device` option.
  static std::shared_ptr<Gpu> Open(std::string_view choice);
  Gpu(const Api& api, const std::vector<Adapter>& adapters, size_t index);

  Device device;
  std::vector<std::string> names;  // Of all devices, with this one marked.
  Pipelines pipelines{device};
  Memory memory{device, [this] { return shared_from_this(); }};

  // By digest and recipe. A session holds the lock until its weights have arrived.
  std::mutex weight_mutex;
  std::map<std::string, std::weak_ptr<const Buffer>> weights;
};

}  // namespace tenon::vulkan

#endif  // TENON_PLUGINS_VULKAN_GPU_H_
