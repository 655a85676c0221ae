#ifndef TENON_CORE_MODEL_ONNX_SPARSE_H_
#define TENON_CORE_MODEL_ONNX_SPARSE_H_

#include "core/model/onnx/tensors.h"

namespace tenon::core {

// Rewrites sparse initializers and constants as dense ones, which is how every operator reads them.
void Densify(onnx::ModelProto& model, const TensorTable& tensors, ReaderHost& host);

}  // namespace tenon::core

#endif  // TENON_CORE_MODEL_ONNX_SPARSE_H_
