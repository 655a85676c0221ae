#ifndef TENON_CORE_MODEL_ONNX_SCANNER_H_
#define TENON_CORE_MODEL_ONNX_SCANNER_H_

#include <optional>
#include <string_view>

#include "onnx/onnx_pb.h"

namespace tenon::core {

// Parses a model, but leaves each large tensor payload where it is. Such a tensor comes back as
// external data whose location is kInlineLocation, with its offset and length within `bytes`.
// Returns false if the bytes are not a protobuf message. They may exceed protobuf's 2 GB.
bool ScanModel(std::string_view bytes, onnx::ModelProto& model);

// No file has this name, because it contains NUL. To onnx, a leading # means "not in a file".
inline constexpr std::string_view kInlineLocation{"#\0inline", 8};

}  // namespace tenon::core

#endif  // TENON_CORE_MODEL_ONNX_SCANNER_H_
