#ifndef TENON_CORE_MODEL_ONNX_RESULT_TYPES_H_
#define TENON_CORE_MODEL_ONNX_RESULT_TYPES_H_

#include "onnx/defs/schema.h"

namespace tenon::core {

// ONNX's schemas, and for ONNX Runtime's own operators just enough to infer the types of their
// results, without which inference would learn nothing about the nodes after them.
const onnx::ISchemaRegistry& SchemasForInference();

}  // namespace tenon::core

#endif  // TENON_CORE_MODEL_ONNX_RESULT_TYPES_H_
