// Finding plugins: libtenon_NAME.so in TENON_PLUGIN_PATH, then in the application's folders, then
// beside the core. The working directory is never searched.

#ifndef TENON_CORE_PROVIDERS_SEARCH_H_
#define TENON_CORE_PROVIDERS_SEARCH_H_

#include <map>
#include <string>

#include "core/base/file.h"

namespace tenon::core {

// `provider` is a name or the path of a library. `extra_folders` is a list like PATH.
Path FindPlugin(const std::string& provider, std::string_view extra_folders);

// The library that each name stands for.
std::map<std::string, Path> ListPlugins(std::string_view extra_folders);

}  // namespace tenon::core

#endif  // TENON_CORE_PROVIDERS_SEARCH_H_
