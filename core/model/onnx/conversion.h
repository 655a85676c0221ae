#ifndef TENON_CORE_MODEL_ONNX_CONVERSION_H_
#define TENON_CORE_MODEL_ONNX_CONVERSION_H_

#include "core/model/onnx/checking.h"
#include "core/model/onnx/tensors.h"

namespace tenon::core {

// Turns a checked model into Tenon's own graph. Constant nodes become constants.
Model ConvertModel(const onnx::ModelProto& proto,
                   const std::map<OperatorId, ResolvedOperator>& operators,
                   const TensorTable& tensors);

}  // namespace tenon::core

#endif  // TENON_CORE_MODEL_ONNX_CONVERSION_H_
