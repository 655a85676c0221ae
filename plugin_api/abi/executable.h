// A compiled subgraph, and one run of it.

#ifndef TENON_ABI_EXECUTABLE_H_
#define TENON_ABI_EXECUTABLE_H_

#include "tenon/abi/context.h"
#include "tenon/abi/tensor.h"

// Owned by the host. It, and all memory that it gives, is valid until `run` returns. Only the
// thread that received it may call it. Allocations are aligned to 64.
typedef struct tenon_run tenon_run;
struct tenon_run {
  size_t size;

  // tenon_tensor, one per input of the compiled graph. Never write to them.
  tenon_array inputs;

  // Gives the buffer of the graph's output `index`. Call it exactly once for each output.
  tenon_code (*allocate_output)(tenon_run* self, size_t index, tenon_element_type element_type,
                                size_t rank, const int64_t* dims, void** data);

  // Gives working memory, which the session reuses from run to run. Its contents are undefined.
  tenon_code (*allocate_scratch)(tenon_run* self, tenon_device device, size_t byte_count,
                                 void** data);

  // NULL, unless the host uses the provider's device memory. Then it says in which memory each
  // output is allocated, an input may be in TENON_DEVICE_OWN, and scratch in any memory. Each of
  // those is the `data` of a whole allocation. All work on them must end before `run` returns.
  const tenon_device* output_devices;

  // May be NULL. If the caller has donated `input` to become `output`, this gives that input's
  // memory, to be updated in place, and counts as the output's allocation, with the input's type
  // and shape. Otherwise it gives NULL. The memory is aligned only as an input's is.
  void* (*reuse_input)(tenon_run* self, size_t output, size_t input);
};
#define TENON_RUN_SIZE TENON_FIELD_END(tenon_run, reuse_input)

// Owned by the plugin until `destroy`.
typedef struct tenon_executable tenon_executable;
struct tenon_executable {
  size_t size;

  // Computes the outputs. Any thread; one call at a time across the provider's executables, unless
  // it declares TENON_CONCURRENT_RUNS. Shapes may differ from run to run. A failure must leave the
  // executable usable.
  tenon_code (*run)(tenon_executable* self, tenon_context* context, tenon_run* run);

  // Any thread, after the last run has returned and before the provider's `destroy`.
  void (*destroy)(tenon_executable* self);
};

#define TENON_EXECUTABLE_SIZE TENON_FIELD_END(tenon_executable, destroy)

#endif  // TENON_ABI_EXECUTABLE_H_
