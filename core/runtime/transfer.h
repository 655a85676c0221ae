// Copies between the host and devices.
#ifndef TENON_CORE_RUNTIME_TRANSFER_H_
#define TENON_CORE_RUNTIME_TRANSFER_H_

#include "core/runtime/tensor.h"

namespace tenon::core {

// A copy of a tensor on its way through pinned memory. The source must outlive it.
class Transfer {
 public:
  // To `device` from the host, or to the host if that is null.
  Transfer(const Allocators& allocators, const Tensor& source, const Device* device,
           bool is_detached = false);

  // Waits for it the first time.
  Tensor& Get();

 private:
  const Device* mover_;
  Tensor staged_;
  Tensor copy_;
  Event event_{nullptr, nullptr};  // Last, so that it is waited for before the memory goes.
};

// A copy of a tensor on the host for the application to keep, on the host or on a device.
Tensor DetachedCopy(const Allocators& allocators, const Tensor& source,
                    const Device* device = nullptr);
// A tensor on the host that owns its memory: this one's if it can, or else a copy.
inline Tensor Owned(const Allocators& allocators, const Tensor& source) {
  return source.detached ? source.Shared() : DetachedCopy(allocators, source);
}

// A copy on the host of a tensor that may be on any device, even of a session that is gone.
Tensor Download(const Tensor& source);

}  // namespace tenon::core

#endif  // TENON_CORE_RUNTIME_TRANSFER_H_
