// Provider extension: memory on the provider's device, so that tensors can stay there between its
// subgraphs and between runs. A host that uses it says so in each run: see `output_devices`.
#ifndef TENON_ABI_EXT_DEVICE_MEMORY_H_
#define TENON_ABI_EXT_DEVICE_MEMORY_H_

#include "tenon/abi/context.h"
#include "tenon/abi/tensor.h"

#define TENON_EXT_DEVICE_MEMORY "tenon.device_memory/1"

// Owned by the plugin until `release`. It may outlive the provider.
typedef struct tenon_allocation tenon_allocation;
struct tenon_allocation {
  size_t size;
  // Never NULL. In TENON_DEVICE_OWN it is whatever the provider knows the memory by, and the host
  // only passes it back. In TENON_DEVICE_PINNED it is a pointer, aligned to 64.
  void* data;
  // Once, on any thread, when no run or copy uses the memory.
  void (*release)(tenon_allocation* self);
};
#define TENON_ALLOCATION_SIZE TENON_FIELD_END(tenon_allocation, release)

// A copy that is under way. Owned by the plugin until `finish`.
typedef struct tenon_event tenon_event;
struct tenon_event {
  size_t size;
  // Waits for the copy, and frees the event even if that failed. Exactly once, on any thread.
  tenon_code (*finish)(tenon_event* self, tenon_context* context);
};
#define TENON_EVENT_SIZE TENON_FIELD_END(tenon_event, finish)

// Owned by the plugin, and valid for as long as the provider or any allocation. Providers that give
// the same pointer can read each other's tensors. Any thread may call it, several at once, during
// runs too.
typedef struct tenon_device_memory tenon_device_memory;
struct tenon_device_memory {
  size_t size;

  // `memory` is TENON_DEVICE_OWN or TENON_DEVICE_PINNED, and `byte_count` is not 0.
  tenon_code (*allocate)(tenon_device_memory* self, tenon_context* context, tenon_device memory,
                         size_t byte_count, tenon_allocation** allocation);

  // Starts a copy between the `data` of two allocations, one in each memory. The host leaves both
  // alone until it has finished the event.
  tenon_code (*start_copy)(tenon_device_memory* self, tenon_context* context, void* to,
                           tenon_device to_memory, const void* from, size_t byte_count,
                           tenon_event** event);
};
#define TENON_DEVICE_MEMORY_SIZE TENON_FIELD_END(tenon_device_memory, start_copy)

#endif  // TENON_ABI_EXT_DEVICE_MEMORY_H_
