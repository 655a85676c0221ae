// What the ONNX-export extension does, for any host's graphs.
#ifndef TENON_CORE_MODEL_EXPORTING_H_
#define TENON_CORE_MODEL_EXPORTING_H_

#include <functional>

#include "core/base/file.h"
#include "tenon/abi/ext/onnx_export.h"
#include "tenon/sdk/graph.h"

namespace tenon::core {

struct Exportable {
  sdk::Graph graph;
  std::string_view header;  // As in Model.
  std::function<Bytes(const sdk::Weight&)> read;
};

struct Exported {
  std::string bytes;
  std::vector<const tenon_weight*> weights;
};

Exported Serialize(const Exportable& source, tenon_onnx_form form);
void WriteFiles(const Exportable& source, const Path& path);

}  // namespace tenon::core

#endif  // TENON_CORE_MODEL_EXPORTING_H_
