#ifndef TENON_CORE_MODEL_ONNX_TENSORS_H_
#define TENON_CORE_MODEL_ONNX_TENSORS_H_

#include <functional>
#include <vector>

#include "core/model/reader.h"
#include "onnx/onnx_pb.h"

namespace tenon::core {

// Calls `visit(tensor, is_initializer)` for each tensor of all graphs and functions. Only those
// of the main graph count as initializers.
void ForEachTensor(onnx::ModelProto& model,
                   const std::function<void(onnx::TensorProto&, bool)>& visit);

// Turns the tensors of a scanned model into handles.
class TensorTable {
 public:
  explicit TensorTable(ReaderHost& host) : host_(host) {}

  // Makes a handle for each tensor. Small ones get their bytes inline, for shape inference to read;
  // the others only a reference to the handle, so that onnx never opens a file.
  void Adopt(onnx::ModelProto& model);

  // The handle of an adopted tensor, or a new one for a tensor that a function body brought in.
  sdk::Weight WeightOf(const onnx::TensorProto& tensor) const;

 private:
  void Adopt(onnx::TensorProto& tensor, bool is_initializer);

  sdk::Weight MakeWeight(const onnx::TensorProto& tensor, const TensorHeader& header) const;

  ReaderHost& host_;
  std::vector<sdk::Weight> weights_;
};

}  // namespace tenon::core

#endif  // TENON_CORE_MODEL_ONNX_TENSORS_H_
