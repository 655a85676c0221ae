#ifndef TENON_CORE_RUNTIME_ONNX_EXPORT_H_
#define TENON_CORE_RUNTIME_ONNX_EXPORT_H_

#include "tenon/abi/ext/onnx_export.h"

namespace tenon::core {

// The extension. It finds the session through the context of each call.
extern const tenon_onnx_export kOnnxExport;

}  // namespace tenon::core

#endif  // TENON_CORE_RUNTIME_ONNX_EXPORT_H_
