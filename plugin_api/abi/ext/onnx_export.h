// Host extension: a graph as an ONNX model, for a vendor's compiler that takes one. The model keeps
// the original's names, opsets and metadata.
#ifndef TENON_ABI_EXT_ONNX_EXPORT_H_
#define TENON_ABI_EXT_ONNX_EXPORT_H_

#include "tenon/abi/graph.h"

#define TENON_EXT_ONNX_EXPORT "tenon.onnx_export/1"

typedef int32_t tenon_onnx_form;
enum {
  // No weight is read or copied. Each one, whatever its size and origin, is external data whose
  // location is "tenon-weight:" and then its index in `weights`.
  TENON_ONNX_BY_HANDLE = 0,
  // A standard model that holds its weights, up to protobuf's limit of 2 GB.
  TENON_ONNX_SELF_CONTAINED = 1,
};

// Owned by the host. It and its weights are valid until the call that received `context` returns.
typedef struct tenon_onnx_model {
  size_t size;
  tenon_string bytes;  // A serialised ModelProto.
  size_t weight_count;
  const tenon_weight* const* weights;
} tenon_onnx_model;
#define TENON_ONNX_MODEL_SIZE TENON_FIELD_END(tenon_onnx_model, weights)

// Owned by the host and valid until the provider's `destroy` returns. Any thread, during claim or
// compile. `graph` is the one that this call received.
typedef struct tenon_onnx_export {
  size_t size;

  tenon_code (*serialize)(tenon_context* context, const tenon_graph* graph, tenon_onnx_form form,
                          const tenon_onnx_model** model);

  // Writes a standard model of any size to `path`, and its weights to `path` plus ".data". Operands
  // that decide shapes, and others of up to 1 KiB, are inline. Use it only where the blob store
  // gives `own_folder`, since weights may be secret.
  tenon_code (*write)(tenon_context* context, const tenon_graph* graph, const char* path);
} tenon_onnx_export;
#define TENON_ONNX_EXPORT_SIZE TENON_FIELD_END(tenon_onnx_export, write)

#endif  // TENON_ABI_EXT_ONNX_EXPORT_H_
