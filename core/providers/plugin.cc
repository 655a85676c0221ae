#include "core/providers/plugin.h"

#include "tenon/sdk/error.h"

namespace tenon::core {
namespace {

std::string TextOf(const char* text) { return text != nullptr ? text : ""; }

}  // namespace

Plugin::Plugin(const Path& library_path)
    : path(std::filesystem::absolute(library_path)), library(path) {
  const auto require = [&](bool condition, const auto&... problem) {
    if (!condition)
      sdk::Fail(TENON_INVALID_ARGUMENT, "cannot load '", path.string(), "': ", problem...);
  };
  const auto entry = library.Find<decltype(tenon_get_plugin)>("tenon_get_plugin");
  require(entry != nullptr, "it does not export tenon_get_plugin, so it is not a Tenon plugin");
  abi = entry();
  require(abi != nullptr && TENON_HAS_FIELD(tenon_plugin, abi, abi_major),
          "its tenon_plugin is missing or has no size");
  require(abi->abi_major == TENON_ABI_MAJOR, "it was built for ABI ", abi->abi_major,
          ", and this host has ABI ", TENON_ABI_MAJOR);
  require(TENON_HAS_FIELD(tenon_plugin, abi, create_provider) && abi->create_provider != nullptr,
          "its tenon_plugin has no create_provider");

  name = TextOf(abi->name);
  version = TextOf(abi->version);
  // The name becomes a folder in the store.
  require(!name.empty() &&
              name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos,
          "its name '", name, "' is not made of lower-case letters, digits and _");
  for (size_t i = 0; i < abi->opsets.count; ++i) {
    const tenon_opset& opset = *TENON_AT(tenon_opset, abi->opsets, i);
    opsets[TextOf(opset.domain)] = opset.version;
  }
  for (size_t i = 0; i < abi->options.count; ++i) {
    const tenon_option_spec& spec = *TENON_AT(tenon_option_spec, abi->options, i);
    options.push_back({TextOf(spec.name), TextOf(spec.default_value), TextOf(spec.description)});
  }
  if (!abi->may_unload) library.NeverUnload();
}

}  // namespace tenon::core
