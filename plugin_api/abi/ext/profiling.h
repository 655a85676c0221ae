// Host extension: reporting where a call's time goes, for `tenon bench --trace`.

#ifndef TENON_ABI_EXT_PROFILING_H_
#define TENON_ABI_EXT_PROFILING_H_

#include "tenon/abi/context.h"

#define TENON_EXT_PROFILING "tenon.profiling/1"

// Owned by the host and valid until the provider's `destroy` returns. Any thread may use it during
// the call that received `context`.
typedef struct tenon_profiling {
  size_t size;

  // Whether anyone is listening to this call.
  bool (*is_enabled)(tenon_context* context);

  // Reports finished work, such as a node's name and operator. Times are nanoseconds of
  // CLOCK_MONOTONIC. The strings are copied.
  void (*record)(tenon_context* context, const char* name, const char* category, int64_t begin,
                 int64_t end);
} tenon_profiling;

#define TENON_PROFILING_SIZE TENON_FIELD_END(tenon_profiling, record)

#endif  // TENON_ABI_EXT_PROFILING_H_
