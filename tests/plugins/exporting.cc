// Accepts every node, saves each form of the ONNX export in a folder, and then refuses to compile.

#include <dlfcn.h>

#include <filesystem>
#include <fstream>

#include "tenon/abi/ext/onnx_export.h"
#include "tenon/sdk/provider.h"

namespace {

namespace fs = std::filesystem;
namespace sdk = tenon::sdk;

// 0 unless libcounting.so is preloaded.
size_t AllocatedBytes() {
  const auto* count = static_cast<const volatile size_t*>(dlsym(RTLD_DEFAULT, "allocated_bytes"));
  return count != nullptr ? *count : 0;
}

class Provider final : public sdk::Provider {
 public:
  explicit Provider(const sdk::Host& host)
      : sdk::Provider({.devices = {"none"},
                       .max_static_shapes = host.Option("static") == "yes" ? size_t{1} : 0}),
        exporter_(host.Extension<tenon_onnx_export>(TENON_EXT_ONNX_EXPORT)),
        folder_(host.Option("folder")) {}

  sdk::Verdict Claim(const sdk::Context& /*context*/, const sdk::Graph& /*graph*/,
                     const sdk::Node& /*node*/) override {
    return sdk::Verdict::Accept();
  }

  std::unique_ptr<sdk::Executable> Compile(const sdk::Context& context,
                                           sdk::HostGraph graph) override {
    const size_t before = AllocatedBytes();
    const tenon_onnx_model* model = nullptr;
    sdk::CheckHost(exporter_->serialize(context.abi(), graph.abi(), TENON_ONNX_BY_HANDLE, &model));
    Save("allocated", std::to_string(AllocatedBytes() - before));
    Save("by_handle.onnx", {model->bytes.data, model->bytes.length});
    for (size_t i = 0; i < model->weight_count; ++i) {
      const void* bytes = nullptr;
      const tenon_weight* weight = model->weights[i];
      sdk::CheckHost(weight->borrow(weight, context.abi(), 1, &bytes));
      Save(sdk::StrCat("tenon-weight:", i), {static_cast<const char*>(bytes), weight->byte_count});
    }
    sdk::CheckHost(
        exporter_->serialize(context.abi(), graph.abi(), TENON_ONNX_SELF_CONTAINED, &model));
    Save("whole.onnx", {model->bytes.data, model->bytes.length});
    sdk::CheckHost(
        exporter_->write(context.abi(), graph.abi(), (folder_ / "written.onnx").c_str()));
    sdk::Fail(TENON_UNSUPPORTED, "it only exports");
  }

 private:
  void Save(const std::string& name, std::string_view bytes) const {
    std::ofstream(folder_ / name, std::ios::binary) << bytes;
  }

  const tenon_onnx_export* exporter_;
  fs::path folder_;
};

constexpr tenon_opset kOpsets[] = {sdk::Opset("", 27)};
constexpr tenon_option_spec kOptions[] = {
    sdk::OptionSpec("folder", "", "Where the files go"),
    sdk::OptionSpec("static", "no", "Whether it asks for fixed shapes"),
};
constexpr tenon_plugin kPlugin = sdk::DefinePlugin<Provider>(
    {.name = "exporting", .version = "1", .opsets = kOpsets, .options = kOptions});

}  // namespace

const tenon_plugin* tenon_get_plugin() { return &kPlugin; }
