// All that needs onnx's operator schemas.

#ifndef TENON_CORE_MODEL_ONNX_CHECKING_H_
#define TENON_CORE_MODEL_ONNX_CHECKING_H_

#include <cstdint>
#include <map>
#include <string>

#include "core/model/reader.h"
#include "onnx/onnx_pb.h"

namespace tenon::core {

struct ResolvedOperator {
  int64_t version;
  bool has_body;
};

// Puts a model into the form that the rest relies on, or says what is wrong with it: nodes sorted
// and valid, the requested functions inlined, types and shapes inferred. Returns its operators.
std::map<OperatorId, ResolvedOperator> CheckAndInfer(onnx::ModelProto& model,
                                                     const ReadRequest& request, ReaderHost& host);

}  // namespace tenon::core

#endif  // TENON_CORE_MODEL_ONNX_CHECKING_H_
