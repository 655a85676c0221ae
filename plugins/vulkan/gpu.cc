#include "plugins/vulkan/gpu.h"

#include <unistd.h>

namespace tenon::vulkan {

std::shared_ptr<Gpu> Gpu::Open(std::string_view choice) {
  static std::mutex mutex;
  // By process too, since a forked child cannot use its parent's.
  static std::map<std::pair<pid_t, size_t>, std::weak_ptr<Gpu>> opened;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<Gpu> any;
  for (const auto& [key, known] : opened) {
    if (!any && key.first == getpid()) any = known.lock();
  }
  const Api api = any ? any->device.api() : Api();
  const std::vector<Adapter> adapters = ListAdapters(api);
  const size_t index = ChooseAdapter(adapters, choice);
  std::weak_ptr<Gpu>& known = opened[{getpid(), index}];
  std::shared_ptr<Gpu> gpu = known.lock();
  if (!gpu || gpu->device.is_lost()) known = gpu = std::make_shared<Gpu>(api, adapters, index);
  return gpu;
}

Gpu::Gpu(const Api& api, const std::vector<Adapter>& adapters, size_t index)
    : device(api, adapters[index]) {
  for (size_t i = 0; i < adapters.size(); ++i) {
    names.push_back(sdk::StrCat(i, i == index ? " (in use): " : ": ", TextOf(adapters[i])));
  }
}

}  // namespace tenon::vulkan
