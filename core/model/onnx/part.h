#ifndef TENON_CORE_MODEL_ONNX_PART_H_
#define TENON_CORE_MODEL_ONNX_PART_H_

#include "core/model/reader.h"
#include "onnx/onnx_pb.h"

namespace tenon::core {

// Removes from a scanned model all that the part does not need, and makes it a standard model.
void CutToPart(onnx::ModelProto& model, const ReadRequest& request, const PartRequest& part,
               ReaderHost& host);

}  // namespace tenon::core

#endif  // TENON_CORE_MODEL_ONNX_PART_H_
