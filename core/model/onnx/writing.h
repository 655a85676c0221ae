#ifndef TENON_CORE_MODEL_ONNX_WRITING_H_
#define TENON_CORE_MODEL_ONNX_WRITING_H_

#include "core/model/reader.h"

namespace tenon::core {

// Serialises a graph as a model, after the header. Without one, it imports the oldest opsets that
// have all its nodes.
std::string WriteGraph(const sdk::Graph& graph, std::string_view header, const PlaceWeight& place);

}  // namespace tenon::core

#endif  // TENON_CORE_MODEL_ONNX_WRITING_H_
