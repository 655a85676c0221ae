#ifndef TENON_SDK_DEVICE_MEMORY_H_
#define TENON_SDK_DEVICE_MEMORY_H_

#include <functional>
#include <memory>

#include "tenon/abi/ext/device_memory.h"
#include "tenon/sdk/error.h"

namespace tenon::sdk {

// The C++ side of a device's memory. Derive from this, name it in the provider's description, and
// report errors by throwing.
class DeviceMemory : private tenon_device_memory {
 public:
  DeviceMemory();
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  virtual ~DeviceMemory() = default;

  // The result frees the memory, and must keep this object alive until then.
  virtual std::shared_ptr<void> Allocate(tenon_device memory, size_t byte_count) = 0;
  // Returns a function that waits for the copy.
  virtual std::function<void()> StartCopy(void* to, tenon_device to_memory, const void* from,
                                          size_t byte_count) = 0;

  const tenon_device_memory* abi() const { return this; }
};

}  // namespace tenon::sdk

#endif  // TENON_SDK_DEVICE_MEMORY_H_
