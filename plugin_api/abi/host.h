// What a provider knows of the session that it serves.

#ifndef TENON_ABI_HOST_H_
#define TENON_ABI_HOST_H_

#include "tenon/abi/base.h"

// The least exact arithmetic that may stand in for a model's float32.
typedef int32_t tenon_precision;
enum { TENON_PRECISION_MODEL = 0, TENON_PRECISION_FLOAT16 = 1, TENON_PRECISION_BFLOAT16 = 2 };

typedef struct tenon_option {
  size_t size;
  const char* name;
  const char* value;
} tenon_option;

#define TENON_OPTION_SIZE TENON_FIELD_END(tenon_option, value)

// Owned by the host. It and all that it points to stay valid until the provider's `destroy`
// returns.
typedef struct tenon_host tenon_host;
struct tenon_host {
  size_t size;

  // The extension with this id (see ext/), or NULL if the host has none. Any thread.
  const void* (*get_extension)(const tenon_host* self, const char* id);

  // tenon_option: every option that the plugin declares, with the user's value or its default.
  tenon_array options;

  // What the user allows. A provider may be more exact, never less.
  tenon_precision precision;

  // False when the user wants each operator run by itself, without fusion.
  bool optimize;
};

#define TENON_HOST_SIZE TENON_FIELD_END(tenon_host, optimize)

#endif  // TENON_ABI_HOST_H_
