#include "plugins/openvino/library.h"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>

#include "tenon/abi/plugin.h"
#include "tenon/sdk/error.h"

namespace tenon::openvino {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kName = "libopenvino_c.so";

// pip's `openvino` beside Tenon's own package, or else whatever the system's loader finds.
std::string InstalledPath() {
  static constexpr char kWithinThisLibrary = 0;
  Dl_info self{};
  dladdr(&kWithinThisLibrary, &self);
  std::error_code absent;
  for (const fs::path& file : fs::directory_iterator(
           fs::path(self.dli_fname).parent_path() / "../../openvino/libs", absent)) {
    if (file.filename().string().starts_with(kName)) return file;
  }
  return std::string(kName);
}

}  // namespace

Library::Library(std::string_view path) {
  const std::string file = path == "installed" ? InstalledPath() : std::string(path);
  void* const handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    sdk::Fail(TENON_NOT_FOUND, "OpenVINO is not installed (", dlerror(),
              "); run: pip install 'tenon-runtime[openvino]'");
  }
  const auto load = [&]<class Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(handle, name));
    if (function == nullptr)
      sdk::Fail(TENON_NOT_FOUND, "'", file, "' is not OpenVINO's C library: it has no ", name);
  };
#define TENON_LOAD(name) load(name, "ov_" #name)
  TENON_LOAD(get_openvino_version);
  TENON_LOAD(version_free);
  TENON_LOAD(get_last_err_msg);
  TENON_LOAD(free);
  TENON_LOAD(core_create);
  TENON_LOAD(core_free);
  TENON_LOAD(core_get_property);
  TENON_LOAD(core_set_property);
  TENON_LOAD(core_read_model);
  TENON_LOAD(core_read_model_from_memory_buffer);
  TENON_LOAD(model_free);
  TENON_LOAD(core_compile_model);
  TENON_LOAD(core_import_model);
  TENON_LOAD(compiled_model_export_model);
  TENON_LOAD(compiled_model_input_by_index);
  TENON_LOAD(compiled_model_inputs_size);
  TENON_LOAD(compiled_model_create_infer_request);
  TENON_LOAD(compiled_model_free);
  TENON_LOAD(port_get_element_type);
  TENON_LOAD(output_const_port_free);
  TENON_LOAD(infer_request_set_input_tensor_by_index);
  TENON_LOAD(infer_request_get_output_tensor_by_index);
  TENON_LOAD(infer_request_infer);
  TENON_LOAD(infer_request_free);
  TENON_LOAD(tensor_create);
  TENON_LOAD(tensor_set_shape);
  TENON_LOAD(tensor_get_shape);
  TENON_LOAD(tensor_get_byte_size);
  TENON_LOAD(tensor_data);
  TENON_LOAD(tensor_free);
  TENON_LOAD(shape_free);
#undef TENON_LOAD
  OvVersion found{};
  Check(get_openvino_version(&found), TENON_FAILED, "give its version");
  version = found.build;
  version_free(&found);
}

void Library::Check(int status, int32_t code, const char* action) const {
  if (status == 0) return;
  const std::unique_ptr<const char, void (*)(const char*)> cause(get_last_err_msg(), free);
  std::string text = cause ? cause.get() : "";
  std::ranges::replace(text, '\n', ' ');
  sdk::Fail(code, "OpenVINO cannot ", action, ": ", text.substr(0, text.find_last_not_of(' ') + 1));
}

}  // namespace tenon::openvino
