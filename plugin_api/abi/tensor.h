// Types as a graph declares them, and tensors as a run passes them.

#ifndef TENON_ABI_TENSOR_H_
#define TENON_ABI_TENSOR_H_

#include "tenon/abi/base.h"

// The numbers are those of ONNX's TensorProto.DataType. Types under 8 bits are packed, the first
// element in the lowest bits. A string tensor is an array of tenon_string. An output's characters
// may lie in an input, a pinned weight, scratch or the executable: the host copies them as `run`
// returns. A string weight's bytes are each string's end, as a uint64_t, and then all characters.
typedef int32_t tenon_element_type;
enum {
  TENON_UNDEFINED = 0,
  TENON_FLOAT32 = 1,
  TENON_UINT8 = 2,
  TENON_INT8 = 3,
  TENON_UINT16 = 4,
  TENON_INT16 = 5,
  TENON_INT32 = 6,
  TENON_INT64 = 7,
  TENON_STRING = 8,
  TENON_BOOL = 9,
  TENON_FLOAT16 = 10,
  TENON_FLOAT64 = 11,
  TENON_UINT32 = 12,
  TENON_UINT64 = 13,
  TENON_COMPLEX64 = 14,
  TENON_COMPLEX128 = 15,
  TENON_BFLOAT16 = 16,
  TENON_FLOAT8_E4M3FN = 17,
  TENON_FLOAT8_E4M3FNUZ = 18,
  TENON_FLOAT8_E5M2 = 19,
  TENON_FLOAT8_E5M2FNUZ = 20,
  TENON_UINT4 = 21,
  TENON_INT4 = 22,
  TENON_FLOAT4_E2M1 = 23,
  TENON_FLOAT8_E8M0 = 24,
  TENON_UINT2 = 25,
  TENON_INT2 = 26,
};

typedef int32_t tenon_type_kind;
enum {
  TENON_KIND_UNKNOWN = 0,
  TENON_KIND_TENSOR = 1,
  TENON_KIND_SEQUENCE = 2,
  TENON_KIND_MAP = 3,
  TENON_KIND_OPTIONAL = 4,
};

// A rank or a dimension that is not known before the run.
#define TENON_DYNAMIC (-1)

typedef struct tenon_type tenon_type;
struct tenon_type {
  size_t size;
  tenon_type_kind kind;
  tenon_element_type element_type;  // Of a tensor's elements or a map's keys.
  int64_t rank;                     // May be TENON_DYNAMIC.
  const int64_t* dims;              // Each may be TENON_DYNAMIC.
  const char* const* dim_names;     // "" where the model gives no name.
  const tenon_type* contained;      // What a sequence, map or optional holds; otherwise NULL.
};

#define TENON_TYPE_SIZE TENON_FIELD_END(tenon_type, contained)

// A kind of memory. Only a provider with ext/device_memory.h meets any but the host's.
typedef int32_t tenon_device;
enum {
  TENON_DEVICE_HOST = 0,
  TENON_DEVICE_OWN = 1,     // On the provider's device.
  TENON_DEVICE_PINNED = 2,  // The host's, but the device can copy it. No tensor is passed so.
};

// Dense and row-major, aligned to its element. It owns nothing.
typedef struct tenon_tensor {
  size_t size;
  tenon_element_type element_type;
  tenon_device device;
  size_t rank;
  const int64_t* dims;
  const void* data;  // May be NULL if there are no elements.
} tenon_tensor;

#define TENON_TENSOR_SIZE TENON_FIELD_END(tenon_tensor, data)

#endif  // TENON_ABI_TENSOR_H_
