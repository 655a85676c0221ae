#ifndef TENON_CORE_MODEL_ONNX_DIAGNOSIS_H_
#define TENON_CORE_MODEL_ONNX_DIAGNOSIS_H_

#include <string_view>

namespace tenon::core {

// What a file that does not parse as ONNX seems to be instead, and what to do about it.
std::string_view DiagnoseForeignFile(std::string_view bytes);

}  // namespace tenon::core

#endif  // TENON_CORE_MODEL_ONNX_DIAGNOSIS_H_
