#ifndef TENON_CORE_PROVIDERS_DEVICE_H_
#define TENON_CORE_PROVIDERS_DEVICE_H_

#include <memory>
#include <string>

#include "core/base/context.h"
#include "core/providers/plugin.h"
#include "tenon/abi/ext/device_memory.h"

namespace tenon::core {

// A copy that may still be under way. Destroying it waits for that.
using Event = std::unique_ptr<tenon_event, void (*)(tenon_event*)>;

// The memory of a provider's device. Its allocations keep it and the plugin's library alive, so
// they outlast the session. Any thread may use it.
class Device : public std::enable_shared_from_this<Device> {
 public:
  Device(const Plugin& plugin, const tenon_device_memory* abi, bool survives_fork);

  const std::string& name() const { return name_; }
  // Whether the two can read each other's tensors. Null is the host.
  static bool AreSame(const Device* a, const Device* b) {
    return a == b || (a != nullptr && b != nullptr && a->abi_ == b->abi_);
  }

  std::shared_ptr<void> Allocate(tenon_device memory, size_t byte_count) const;
  Event StartCopy(void* to, tenon_device to_memory, const void* from, size_t byte_count) const;
  // Waits for the copy, if there is one, and throws if it failed.
  void Finish(Event event) const;

 private:
  bool IsCallable() const;
  void RequireCallable() const;

  std::string name_;
  Library library_;
  tenon_device_memory* abi_;
  bool survives_fork_;
  uint32_t fork_count_;
};

}  // namespace tenon::core

#endif  // TENON_CORE_PROVIDERS_DEVICE_H_
