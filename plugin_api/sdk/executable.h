// The C++ side of a compiled subgraph.

#ifndef TENON_SDK_EXECUTABLE_H_
#define TENON_SDK_EXECUTABLE_H_

#include <cstddef>
#include <memory>

#include "tenon/abi/executable.h"
#include "tenon/sdk/context.h"
#include "tenon/sdk/shape.h"

namespace tenon::sdk {

inline Dims DimsOf(const tenon_tensor& tensor) { return {tensor.dims, tensor.rank}; }

// The inputs and the memory of one run.
class Run {
 public:
  explicit Run(tenon_run* run) : run_(run) {}

  size_t input_count() const { return run_->inputs.count; }
  const tenon_tensor& input(size_t index) const {
    return *TENON_AT(tenon_tensor, run_->inputs, index);
  }

  // Whether tensors and scratch may be in the provider's device memory.
  bool has_device_memory() const {
    return TENON_HAS_FIELD(tenon_run, run_, output_devices) && run_->output_devices != nullptr;
  }
  tenon_device OutputDevice(size_t index) const {
    return has_device_memory() ? run_->output_devices[index] : TENON_DEVICE_HOST;
  }

  // Call it exactly once for each output.
  void* AllocateOutput(size_t index, ElementType type, Dims shape) const {
    void* data = nullptr;
    CheckHost(run_->allocate_output(run_, index, type, shape.size(), shape.data(), &data));
    return data;
  }

  // In place of that: the input's own memory if the caller has donated it, or else null.
  void* ReuseInput(size_t output, size_t input) const {
    const bool is_offered =
        TENON_HAS_FIELD(tenon_run, run_, reuse_input) && run_->reuse_input != nullptr;
    return is_offered ? run_->reuse_input(run_, output, input) : nullptr;
  }

  // Valid until the run ends.
  void* AllocateScratch(size_t byte_count, tenon_device device = TENON_DEVICE_HOST) const {
    void* data = nullptr;
    CheckHost(run_->allocate_scratch(run_, device, byte_count, &data));
    return data;
  }

 private:
  tenon_run* run_;
};

// Derive from this, and report errors by throwing.
class Executable : private tenon_executable {
 public:
  Executable();
  Executable(const Executable&) = delete;
  Executable& operator=(const Executable&) = delete;
  virtual ~Executable() = default;

  virtual void Execute(const Context& context, const Run& run) = 0;

  // Hands ownership to the host.
  static tenon_executable* Release(std::unique_ptr<Executable> executable) {
    return executable.release();
  }
};

}  // namespace tenon::sdk

#endif  // TENON_SDK_EXECUTABLE_H_
