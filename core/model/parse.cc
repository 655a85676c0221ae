#include "core/model/parse.h"

#include <set>

#include "core/base/library.h"
#include "core/base/log.h"
#include "core/graph/weight.h"

#include "tenon/sdk/executable.h"

namespace tenon::core {
namespace {

const Reader& LoadReader() {
  static const Reader* const kReader = [] {
    const Library library(CoreLibraryPath().replace_filename(kReaderLibrary));
    library.NeverUnload();  // Protobuf does not survive it.
    GetReader* const get = library.Find<GetReader>(kReaderSymbol);
    if (get == nullptr) sdk::Fail(TENON_FAILED, kReaderLibrary, " is not Tenon's");
    return get();
  }();
  return *kReader;
}

class Handles final : public ReaderHost {
 public:
  Handles(Context& context, ModelFiles& files) : context_(context), files_(files) {}

  sdk::Weight Supplied(const TensorHeader& tensor) override {
    const auto found = files_.location().initializers.find(tensor.name);
    if (found == files_.location().initializers.end()) return {};
    const tenon_tensor& given = found->second;
    const sdk::Dims dims = sdk::DimsOf(given);
    sdk::Require(tensor.type != TENON_STRING, "the initializer '", tensor.name,
                 "' holds strings, which cannot be replaced");
    sdk::Require(given.element_type == tensor.type && std::ranges::equal(dims, tensor.shape),
                 "the supplied initializer '", tensor.name, "' is ",
                 sdk::TypeName(given.element_type), dims, ", expected ", sdk::TypeName(tensor.type),
                 tensor.shape);
    supplied_.insert(tensor.name);
    const std::string_view bytes(static_cast<const char*>(given.data),
                                 sdk::ByteCount(tensor.type, dims));
    return Within(tensor, files_.AddMemory(bytes, "the application's memory"), 0);
  }

  sdk::Weight Inline(const TensorHeader& tensor, uint64_t offset) override {
    return Within(tensor, files_.main(), offset);
  }

  sdk::Weight External(const TensorHeader& tensor, const std::string& location,
                       uint64_t offset) override {
    std::shared_ptr<Source> source;
    try {
      source = files_.OpenExternal(location);
    } catch (const sdk::Error& error) {
      sdk::Fail(error.code(), "tensor '", tensor.name, "': ", error.what());
    }
    return Within(tensor, source, offset);
  }

  sdk::Weight Copied(const TensorHeader& tensor, std::string_view bytes) override {
    return Weight::Make(tensor.type, tensor.shape, Held{CopyBytes(bytes)});
  }

  std::string BytesOf(const sdk::Weight& weight) override {
    return std::string(Weight::From(weight).Read(context_).view);
  }

  void Warn(const std::string& message) override { Log(TENON_LOG_WARNING, message); }

  void RequireAllSuppliedUsed() const {
    for (const auto& [name, tensor] : files_.location().initializers) {
      sdk::Require(supplied_.contains(name), "the model has no initializer '", name,
                   "' to replace");
    }
  }

 private:
  static sdk::Weight Within(const TensorHeader& tensor, const std::shared_ptr<Source>& source,
                            uint64_t offset) {
    const size_t size = sdk::ByteCount(tensor.type, tensor.shape);
    if (offset > source->size() || size > source->size() - offset) {
      sdk::Fail(TENON_INVALID_MODEL, "tensor '", tensor.name, "' needs ", size, " bytes at offset ",
                offset, ", but ", source->description(), " has only ", source->size());
    }
    return Weight::Make(tensor.type, tensor.shape, InSource{source, offset});
  }

  Context& context_;
  ModelFiles& files_;
  std::set<std::string> supplied_;
};

}  // namespace

Model ParseModel(Context& context, ModelFiles& files, const std::vector<OperatorId>& inlined) {
  Source& source = *files.main();
  const Bytes bytes = source.Read(0, source.size());
  Handles handles(context, files);
  Model model = LoadReader().read_model({bytes.view, source.description(), inlined}, handles);
  handles.RequireAllSuppliedUsed();
  return model;
}

std::string WriteModelPart(ModelFiles& files, const PartRequest& part) {
  const Monitor monitor;
  Context context(monitor);
  Source& source = *files.main();
  const Bytes bytes = source.Read(0, source.size());
  Handles handles(context, files);
  return LoadReader().write_part({bytes.view, source.description()}, part, handles);
}

std::string WriteGraph(const sdk::Graph& graph, std::string_view header, const PlaceWeight& place) {
  return LoadReader().write_graph(graph, header, place);
}

std::string WriteTensor(const TensorHeader& header, std::string_view bytes) {
  return LoadReader().write_tensor(header, bytes);
}

ParsedTensor ParseTensor(std::string_view bytes) {
  const Monitor monitor;
  Context context(monitor);
  const ModelLocation location{.bytes = bytes};
  ModelFiles files(location);
  Handles handles(context, files);
  const sdk::Weight weight = LoadReader().read_tensor(bytes, handles);
  return {weight.type(), weight.shape(), Weight::From(weight).Read(context)};
}

}  // namespace tenon::core
