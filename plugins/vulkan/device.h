#ifndef TENON_PLUGINS_VULKAN_DEVICE_H_
#define TENON_PLUGINS_VULKAN_DEVICE_H_

#include <atomic>
#include <mutex>

#include "plugins/vulkan/adapter.h"

VK_DEFINE_HANDLE(VmaAllocator)

namespace tenon::vulkan {

// A logical device and its queue. Any thread may use it.
class Device {
 public:
  Device(Api api, Adapter adapter);

  const Api& api() const { return api_; }
  const Adapter& adapter() const { return adapter_; }
  VkDevice handle() const { return device_.get(); }
  VmaAllocator allocator() const { return allocator_.get(); }
  bool is_lost() const { return is_lost_; }

  template <class Handle, class Info>
  Owned<Handle> Create(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*,
                                          Handle*),
                       void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*),
                       const Info& info) const {
    Handle object = nullptr;
    Check(create(handle(), &info, nullptr, &object), "create an object");
    return {object,
            [destroy, device = handle()](Handle owned) { destroy(device, owned, nullptr); }};
  }

  void Submit(VkCommandBuffer commands, VkFence fence);
  // Leaves the fence ready for the next submit.
  void Wait(VkFence fence);

 private:
  void CheckQueue(VkResult result, const char* action);

  Api api_;
  Adapter adapter_;
  Owned<VkDevice> device_;
  Owned<VmaAllocator> allocator_;
  VkQueue queue_ = nullptr;
  std::mutex queue_mutex_;
  std::atomic<bool> is_lost_ = false;
};

}  // namespace tenon::vulkan

#endif  // TENON_PLUGINS_VULKAN_DEVICE_H_
