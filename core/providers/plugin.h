#ifndef TENON_CORE_PROVIDERS_PLUGIN_H_
#define TENON_CORE_PROVIDERS_PLUGIN_H_

#include <map>
#include <string>
#include <vector>

#include "core/base/library.h"
#include "tenon/abi/plugin.h"

namespace tenon::core {

struct OptionSpec {
  std::string name;
  std::string default_value;
  std::string description;
};

// A loaded library whose entry point has been checked.
struct Plugin {
  // Throws an error that names the path and the cause.
  explicit Plugin(const Path& path);

  Path path;
  Library library;
  const tenon_plugin* abi = nullptr;
  std::string name;
  std::string version;
  std::map<std::string, int64_t, std::less<>> opsets;
  std::vector<OptionSpec> options;
};

}  // namespace tenon::core

#endif  // TENON_CORE_PROVIDERS_PLUGIN_H_
