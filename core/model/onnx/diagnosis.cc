#include "core/model/onnx/diagnosis.h"

namespace tenon::core {
namespace {

using namespace std::string_view_literals;

struct Signature {
  size_t offset;
  std::string_view bytes;
  std::string_view diagnosis;
};

constexpr std::string_view kWebPage = "it is a web page; download the model file itself";

constexpr Signature kSignatures[] = {
    {0, "version https://git-lfs",
     "it is a Git LFS pointer; fetch the real file with 'git lfs pull'"},
    {0, "PK\x03\x04",
     "it is a zip archive, such as a PyTorch checkpoint; export the model with torch.onnx.export"},
    {0, "\x80",
     "it is a Python pickle, such as a PyTorch checkpoint; export the model with "
     "torch.onnx.export"},
    {7, "\0{"sv,
     "it is a safetensors file, which holds weights but no graph; export the model to ONNX"},
    {0, "GGUF", "it is a GGUF file; use an ONNX export of the model"},
    {0, "\x89HDF", "it is an HDF5 file, such as a Keras model; convert it to ONNX"},
    {4, "TFL3", "it is a TensorFlow Lite model; convert it to ONNX"},
    {4, "ORTM", "it is in ONNX Runtime's own format; use the .onnx file that it was made from"},
    {0, "\x1F\x8B", "it is compressed with gzip; unpack it first"},
    {0, "<!", kWebPage},
    {0, "<html", kWebPage},
    // The first field of every exported model is its IR version.
    {0, "\x08", "it starts like one, but is cut short or damaged; download or export it again"},
};

}  // namespace

std::string_view DiagnoseForeignFile(std::string_view bytes) {
  if (bytes.empty()) return "it is empty";
  for (const Signature& signature : kSignatures) {
    if (bytes.size() > signature.offset &&
        bytes.substr(signature.offset).starts_with(signature.bytes)) {
      return signature.diagnosis;
    }
  }
  return "expected a binary ONNX protobuf, as onnx.save and torch.onnx.export write";
}

}  // namespace tenon::core
