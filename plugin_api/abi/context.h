// What the host lends to one call into a plugin.

#ifndef TENON_ABI_CONTEXT_H_
#define TENON_ABI_CONTEXT_H_

#include "tenon/abi/base.h"

typedef int32_t tenon_log_level;
enum { TENON_LOG_DEBUG = 0, TENON_LOG_INFO = 1, TENON_LOG_WARNING = 2, TENON_LOG_ERROR = 3 };

// Owned by the host and valid until the call that received it returns. Any thread may use it in
// that time. Strings are copied.
typedef struct tenon_context tenon_context;
struct tenon_context {
  size_t size;

  // Records why the call fails and returns `code`: `return context->fail(context, code, "...")`.
  // The first message stands. A host function that fails has recorded its own.
  tenon_code (*fail)(tenon_context* self, tenon_code code, const char* message);

  void (*log)(tenon_context* self, tenon_log_level level, const char* message);

  // Reports that `done` of `total` units of slow work are finished.
  void (*progress)(tenon_context* self, const char* activity, uint64_t done, uint64_t total);

  // Whether the application has given up on the call, which should then return TENON_CANCELLED.
  bool (*is_cancelled)(tenon_context* self);
};

#define TENON_CONTEXT_SIZE TENON_FIELD_END(tenon_context, is_cancelled)

#endif  // TENON_ABI_CONTEXT_H_
