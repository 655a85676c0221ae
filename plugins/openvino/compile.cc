#include "plugins/openvino/compile.h"

#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>

#include "tenon/abi/ext/onnx_export.h"
#include "tenon/sdk/weight_cache.h"

namespace tenon::openvino {
namespace {

namespace fs = std::filesystem;

// Runs a function when it goes out of scope.
std::shared_ptr<void> Finally(const std::function<void()>& action) {
  return {nullptr, [action](void* /*nothing*/) { action(); }};
}

// A compiler that maps a file holds no copy of the weights meanwhile. Gives "" if none can be
// written.
fs::path TryWrite(const sdk::Context& context, const tenon_onnx_export& exporter,
                  const sdk::HostGraph& graph, const fs::path& folder) {
  // A failure here is not the call's, so it gets a look at the disk first.
  std::error_code error;
  size_t size = 0;
  for (const sdk::Value& value : graph.values)
    size += value.constant ? value.constant.byte_count() : 0;
  constexpr size_t kWorthFiles = size_t{16} << 20;
  if (size < kWorthFiles) return {};
  fs::create_directory(folder, error);
  if (error || fs::space(folder, error).available < 2 * size) return {};
  fs::path path = folder / "model.onnx";
  sdk::CheckHost(exporter.write(context.abi(), graph.abi(), path.c_str()));
  return path;
}

std::shared_ptr<OvModel> Read(const sdk::Context& context, const Machine& machine,
                              const sdk::HostGraph& graph, const fs::path& folder) {
  const Library& ov = machine.ov;
  const auto* exporter = machine.host.Extension<tenon_onnx_export>(TENON_EXT_ONNX_EXPORT);
  if (exporter == nullptr) sdk::Fail(TENON_UNSUPPORTED, "the host cannot export ONNX");
  if (const fs::path path = folder.empty() ? folder : TryWrite(context, *exporter, graph, folder);
      !path.empty()) {
    return ov.Make(ov.model_free, TENON_UNSUPPORTED, "read the subgraph", ov.core_read_model,
                   machine.core.get(), path.c_str(), nullptr);
  }
  const tenon_onnx_model* model = nullptr;
  sdk::CheckHost(
      exporter->serialize(context.abi(), graph.abi(), TENON_ONNX_SELF_CONTAINED, &model));
  return ov.Make(ov.model_free, TENON_UNSUPPORTED, "read the subgraph",
                 ov.core_read_model_from_memory_buffer, machine.core.get(), model->bytes.data,
                 model->bytes.length, nullptr);
}

// OpenVINO exports only to a path, so this gives it that of a file in memory.
sdk::WeightCache::Made Export(const Library& ov, const OvCompiled* compiled) {
  const int file = memfd_create("openvino", MFD_CLOEXEC);
  const auto closing = Finally([file] { close(file); });
  ov.Check(ov.compiled_model_export_model(compiled, sdk::StrCat("/proc/self/fd/", file).c_str()),
           TENON_UNSUPPORTED, "export what it compiled");
  const size_t size = lseek(file, 0, SEEK_END);
  void* const bytes = mmap(nullptr, size, PROT_READ, MAP_SHARED, file, 0);
  if (bytes == MAP_FAILED) sdk::Fail(TENON_OUT_OF_MEMORY, "cannot map what OpenVINO compiled");
  return {{bytes, [size](void* mapped) { munmap(mapped, size); }},
          {static_cast<const char*>(bytes), size}};
}

sdk::WeightCache::Made Compile(const sdk::Context& context, const Machine& machine,
                               const sdk::HostGraph& graph, const std::string& recipe) {
  const auto* store = machine.host.Extension<tenon_blob_store>(TENON_EXT_BLOB_STORE);
  const char* const own = store != nullptr ? store->own_folder(store) : nullptr;
  // The store elects one builder per recipe, which takes over whatever a killed one left here.
  const fs::path folder = own != nullptr
                              ? fs::path(own) / std::to_string(std::hash<std::string>()(recipe))
                              : fs::path();
  const auto cleaning = Finally([&] {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  });
  const Library& ov = machine.ov;
  context.Progress("compiling with OpenVINO", 0, 2);
  const std::shared_ptr<OvModel> model = Read(context, machine, graph, folder);
  context.ThrowIfCancelled();
  context.Progress("compiling with OpenVINO", 1, 2);
  const auto compiled = ov.Make(ov.compiled_model_free, TENON_UNSUPPORTED, "compile the subgraph",
                                ov.core_compile_model, machine.core.get(), model.get(),
                                machine.device.c_str(), size_t{0});
  return Export(ov, compiled.get());
}

}  // namespace

std::shared_ptr<OvCompiled> LoadCompiled(const sdk::Context& context, const Machine& machine,
                                         const sdk::HostGraph& graph) {
  const std::string recipe = sdk::StrCat(machine.recipe, " for ", sdk::Hex(graph.Digest(context)));
  const auto blob =
      sdk::WeightCache(machine.host).GetOrMake(context, recipe, [&](const sdk::Context& building) {
        return Compile(building, machine, graph, recipe);
      });
  // A cold start imports too, so that it runs the same code as a warm one.
  const Library& ov = machine.ov;
  OvCompiled* compiled = nullptr;
  ov.Check(ov.core_import_model(machine.core.get(), blob.bytes.data(), blob.bytes.size(),
                                machine.device.c_str(), &compiled),
           TENON_UNSUPPORTED, "import what it compiled");
  return {compiled, [release = ov.compiled_model_free, bytes = blob.owner](OvCompiled* owned) {
            release(owned);
          }};
}

}  // namespace tenon::openvino
