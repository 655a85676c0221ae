// The conventions of the whole ABI, and its smallest types.
//
// Every struct starts with `size`, the end of the last field that its author knew, and only grows
// at the end. Read a field that came after the first version only if TENON_HAS_FIELD says so.
// Zero is the safe default of every field. Strings are UTF-8 and end in NUL unless they carry a
// length. Memory is freed by the side that allocated it, and no exception crosses the ABI.

#ifndef TENON_ABI_BASE_H_
#define TENON_ABI_BASE_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A host refuses a plugin with another major version. Additions change struct sizes instead.
#define TENON_ABI_MAJOR 0

#define TENON_FIELD_END(type, field) (offsetof(type, field) + sizeof(((type*)0)->field))
#define TENON_HAS_FIELD(type, pointer, field) ((pointer)->size >= TENON_FIELD_END(type, field))

#define TENON_EXPORT __attribute__((visibility("default")))

typedef int32_t tenon_code;
enum {
  TENON_OK = 0,
  TENON_INVALID_ARGUMENT = 1,  // An input, option or call is wrong.
  TENON_INVALID_MODEL = 2,     // The model is damaged or breaks ONNX's rules.
  TENON_NOT_FOUND = 3,         // A file, provider or device is missing.
  TENON_UNSUPPORTED = 4,       // The request is valid, but nothing here can serve it.
  TENON_OUT_OF_MEMORY = 5,
  TENON_CANCELLED = 6,
  TENON_FAILED = 7,  // Anything else: a device, the system, a bug.
};

// A read-only array of structs. They may have grown, so step by `stride`, never by sizeof.
typedef struct tenon_array {
  const void* data;
  size_t count;
  size_t stride;
} tenon_array;

#define TENON_AT(type, array, index) \
  ((const type*)((const char*)(array).data + ((size_t)(index) * (array).stride)))

// Bytes that may contain NUL.
typedef struct tenon_string {
  const char* data;
  size_t length;
} tenon_string;

// A SHA-256 value.
typedef struct tenon_digest {
  uint8_t bytes[32];
} tenon_digest;

#endif  // TENON_ABI_BASE_H_
