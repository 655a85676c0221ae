#include "core/model/reader.h"

#include <algorithm>

#include "core/model/onnx/conversion.h"
#include "core/model/onnx/diagnosis.h"
#include "core/model/onnx/part.h"
#include "core/model/onnx/scanner.h"
#include "core/model/onnx/sparse.h"
#include "core/model/onnx/writing.h"

namespace tenon::core {
namespace {

// onnx's messages run over several lines.
std::string OnOneLine(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  const auto repeats =
      std::ranges::unique(text, [](char a, char b) { return a == ' ' && b == ' '; });
  text.erase(repeats.begin(), repeats.end());
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

std::string Serialized(const google::protobuf::Message& message) {
  if (const size_t size = message.ByteSizeLong(); size > INT_MAX) {
    sdk::Fail(TENON_UNSUPPORTED, size, " bytes do not fit one ONNX file");
  }
  return message.SerializeAsString();
}

// Gives `use` the scanned model, and names the model in whatever goes wrong.
template <class Use>
auto WithScanned(const ReadRequest& request, const Use& use) {
  google::protobuf::Arena arena;
  onnx::ModelProto& proto = *google::protobuf::Arena::Create<onnx::ModelProto>(&arena);
  if (!ScanModel(request.bytes, proto) || !proto.has_graph() || proto.opset_import_size() == 0) {
    sdk::Fail(TENON_INVALID_MODEL, request.description,
              " is not an ONNX model: ", DiagnoseForeignFile(request.bytes));
  }
  try {
    return use(proto);
  } catch (const sdk::Error& error) {
    sdk::Fail(error.code(), "cannot load ", request.description, ": ", error.what());
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    sdk::Fail(TENON_INVALID_MODEL, request.description, " is invalid: ", OnOneLine(error.what()));
  }
}

Model ReadModel(const ReadRequest& request, ReaderHost& host) {
  return WithScanned(request, [&](onnx::ModelProto& proto) {
    TensorTable tensors(host);
    Densify(proto, tensors, host);
    tensors.Adopt(proto);
    return ConvertModel(proto, CheckAndInfer(proto, request, host), tensors);
  });
}

std::string WritePart(const ReadRequest& request, const PartRequest& part, ReaderHost& host) {
  return WithScanned(request, [&](onnx::ModelProto& proto) {
    Densify(proto, TensorTable(host), host);
    CutToPart(proto, request, part, host);
    return Serialized(proto);
  });
}

std::string WriteTensor(const TensorHeader& header, std::string_view bytes) {
  onnx::TensorProto proto;
  proto.set_name(header.name);
  proto.set_data_type(header.type);
  proto.mutable_dims()->Assign(header.shape.begin(), header.shape.end());
  proto.set_raw_data(bytes);
  return Serialized(proto);
}

sdk::Weight ReadTensor(std::string_view bytes, ReaderHost& host) {
  onnx::TensorProto proto;
  sdk::Require(bytes.size() <= INT_MAX && proto.ParseFromString(bytes) && proto.has_data_type(),
               "it is not an ONNX TensorProto");
  sdk::Require(proto.data_location() != onnx::TensorProto::EXTERNAL, "its data is in another file");
  return TensorTable(host).WeightOf(proto);
}

}  // namespace

extern "C" TENON_EXPORT const Reader* tenon_get_reader() {
  static constexpr Reader kReader{ReadModel, ReadTensor, WriteTensor, WritePart, WriteGraph};
  return &kReader;
}

}  // namespace tenon::core
