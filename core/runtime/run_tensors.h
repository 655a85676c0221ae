#ifndef TENON_CORE_RUNTIME_RUN_TENSORS_H_
#define TENON_CORE_RUNTIME_RUN_TENSORS_H_

#include <map>
#include <vector>

#include "core/runtime/transfer.h"

namespace tenon::core {

// The tensors of one run, each where it was made, and their copies elsewhere. A null device is the
// host.
class RunTensors {
 public:
  RunTensors(const Allocators& allocators, size_t count)
      : allocators_(allocators), originals_(count) {}

  Tensor& operator[](size_t slot) { return originals_[slot]; }

  // Starts a copy, unless the tensor is there or on its way.
  void Send(size_t slot, const Device* device);
  // The tensor on `device` if it is there or has been sent there, or else on the host.
  const Tensor& Read(size_t slot, const Device* device);
  void Free(size_t slot);

 private:
  const Allocators& allocators_;
  absl::InlinedVector<Tensor, 128> originals_;
  std::map<std::pair<size_t, const Device*>, Transfer> copies_;
};

}  // namespace tenon::core

#endif  // TENON_CORE_RUNTIME_RUN_TENSORS_H_
