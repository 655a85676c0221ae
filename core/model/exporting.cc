#include "core/model/exporting.h"

#include <fcntl.h>

#include "core/model/parse.h"
#include "tenon/sdk/operator.h"

namespace tenon::core {
namespace {

std::vector<bool> ShapeOperands(const sdk::Graph& graph) {
  std::vector<bool> flags(graph.values.size());
  for (const sdk::Node& node : graph.nodes) {
    const sdk::Operator* op = sdk::FindOperator(node);
    for (size_t i = 0; op != nullptr && i < node.inputs.size(); ++i) {
      if (op->IsShapeOperand(i) && node.inputs[i] != sdk::kNoValue) flags[node.inputs[i]] = true;
    }
  }
  return flags;
}

}  // namespace

Exported Serialize(const Exportable& source, tenon_onnx_form form) {
  sdk::Require(form == TENON_ONNX_BY_HANDLE || form == TENON_ONNX_SELF_CONTAINED, "the form ", form,
               " is unknown");
  Exported result;
  size_t total = 0;
  result.bytes =
      WriteGraph(source.graph, source.header,
                 [&](const sdk::Weight& weight, sdk::ValueId /*value*/) -> WeightPlace {
                   if (form == TENON_ONNX_BY_HANDLE) {
                     result.weights.push_back(weight.abi());
                     return {sdk::StrCat("tenon-weight:", result.weights.size() - 1)};
                   }
                   total += weight.byte_count();
                   if (total > INT32_MAX)
                     sdk::Fail(TENON_UNSUPPORTED, "over 2 GB of weights do not fit one ONNX file");
                   return {.bytes = std::string(source.read(weight).view)};
                 });
  return result;
}

void WriteFiles(const Exportable& source, const Path& path) try {
  constexpr size_t kMaxInline = 1024;
  constexpr int kFlags = O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW;
  const std::vector<bool> decides_shape = ShapeOperands(source.graph);
  const Path data_path = Path(path) += ".data";
  const File data(data_path, kFlags, 0600);
  uint64_t end = 0;
  const auto place = [&](const sdk::Weight& weight, sdk::ValueId value) -> WeightPlace {
    const Bytes bytes = source.read(weight);
    if (value == sdk::kNoValue || decides_shape[value] || bytes.size() <= kMaxInline)
      return {.bytes = std::string(bytes.view)};
    // Aligned, for readers that map the file.
    const uint64_t offset = sdk::RoundUp(static_cast<int64_t>(end), kAlignment);
    data.Write(std::string(offset - end, '\0'));
    data.Write(bytes.view);
    end = offset + bytes.size();
    return {data_path.filename(), offset};
  };
  File(path, kFlags, 0600).Write(WriteGraph(source.graph, source.header, place));
} catch (const std::system_error& error) {
  sdk::Fail(TENON_FAILED, "cannot write '", path.string(), "': ", error.code().message());
}

}  // namespace tenon::core
