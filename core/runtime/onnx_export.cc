#include "core/runtime/onnx_export.h"

#include "core/graph/weight.h"
#include "core/model/exporting.h"

namespace tenon::core {
namespace {

Exportable SourceOf(Context& context, const tenon_graph& graph) {
  return {sdk::Graph::FromAbi(graph), context.services().model_header,
          [&context](const sdk::Weight& weight) {
            sdk::Context(&context).ThrowIfCancelled();
            return Weight::From(weight).Read(context);
          }};
}

tenon_code SerializeGraph(tenon_context* abi, const tenon_graph* graph, tenon_onnx_form form,
                          const tenon_onnx_model** model) noexcept {
  return sdk::Guard(abi, [&] {
    struct Lent {
      Exported exported;
      tenon_onnx_model abi{TENON_ONNX_MODEL_SIZE,
                           {exported.bytes.data(), exported.bytes.size()},
                           exported.weights.size(),
                           exported.weights.data()};
    };
    Context& context = Context::From(abi);
    const auto lent = std::make_shared<const Lent>(Serialize(SourceOf(context, *graph), form));
    context.Hold({lent, {}});
    *model = &lent->abi;
  });
}

tenon_code WriteGraphFiles(tenon_context* abi, const tenon_graph* graph,
                           const char* path) noexcept {
  return sdk::Guard(abi, [&] { WriteFiles(SourceOf(Context::From(abi), *graph), path); });
}

}  // namespace

const tenon_onnx_export kOnnxExport{TENON_ONNX_EXPORT_SIZE, SerializeGraph, WriteGraphFiles};

}  // namespace tenon::core
