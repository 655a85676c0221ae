#ifndef TENON_CORE_MODEL_PARSE_H_
#define TENON_CORE_MODEL_PARSE_H_

#include "core/base/context.h"
#include "core/graph/model.h"
#include "core/model/model_files.h"
#include "core/model/reader.h"

namespace tenon::core {

// Reads a model with the onnx library, and replaces the `inlined` operators by their bodies. No
// large weight is copied or even read.
Model ParseModel(Context& context, ModelFiles& files, const std::vector<OperatorId>& inlined);

struct ParsedTensor {
  sdk::ElementType type;
  sdk::Shape shape;
  Bytes bytes;
};

// A part of a model, serialised as a model of its own.
std::string WriteModelPart(ModelFiles& files, const PartRequest& part);

std::string WriteGraph(const sdk::Graph& graph, std::string_view header, const PlaceWeight& place);
std::string WriteTensor(const TensorHeader& header, std::string_view bytes);

// Reads a serialised TensorProto.
ParsedTensor ParseTensor(std::string_view bytes);

}  // namespace tenon::core

#endif  // TENON_CORE_MODEL_PARSE_H_
