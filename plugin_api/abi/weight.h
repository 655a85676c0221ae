// The handle through which a plugin sees every constant tensor, whatever its size or origin.

#ifndef TENON_ABI_WEIGHT_H_
#define TENON_ABI_WEIGHT_H_

#include "tenon/abi/context.h"
#include "tenon/abi/tensor.h"

// Immutable and reference-counted; any thread may use it. A graph holds a reference to each of its
// weights. Ask for bytes only when you need them: the host may have to compute them first.
typedef struct tenon_weight tenon_weight;
struct tenon_weight {
  size_t size;
  tenon_element_type element_type;
  size_t rank;
  const int64_t* dims;
  size_t byte_count;

  // Release every reference that you took before your provider's `destroy` returns.
  void (*retain)(const tenon_weight* self);
  void (*release)(const tenon_weight* self);

  // Equal digests mean equal type, shape and bytes, in any process. Only during claim or compile.
  tenon_code (*digest)(const tenon_weight* self, tenon_context* context, tenon_digest* digest);

  // The bytes, until the call that received `context` returns. Only during claim or compile.
  // `alignment` is a power of two up to 4096.
  tenon_code (*borrow)(const tenon_weight* self, tenon_context* context, size_t alignment,
                       const void** bytes);

  // The bytes, for as long as you hold a reference, whatever happens to the model's files. They
  // are aligned to 64. Only during compile.
  tenon_code (*pin)(const tenon_weight* self, tenon_context* context, const void** bytes);

  // Whether the bytes lie in a file as they are. The descriptor is the host's, read-only, and open
  // until claim or compile returns.
  bool (*locate)(const tenon_weight* self, int* descriptor, uint64_t* offset);
};

#define TENON_WEIGHT_SIZE TENON_FIELD_END(tenon_weight, locate)

#endif  // TENON_ABI_WEIGHT_H_
