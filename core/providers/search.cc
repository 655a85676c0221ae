#include "core/providers/search.h"

#include <ranges>
#include <vector>

#include "core/base/library.h"
#include "core/base/log.h"
#include "tenon/sdk/error.h"

namespace tenon::core {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "libtenon_";
constexpr std::string_view kSuffix = ".so";

std::vector<std::string> Folders(std::string_view extra_folders) {
  std::vector<std::string> folders =
      SplitPathList(sdk::StrCat(EnvironmentVariable("TENON_PLUGIN_PATH"), ":", extra_folders));
  folders.push_back(CoreLibraryPath().parent_path());
  return folders;
}

}  // namespace

Path FindPlugin(const std::string& provider, std::string_view extra_folders) {
  if (provider.find('/') != std::string::npos || provider.ends_with(kSuffix)) return provider;
  const std::string file_name = sdk::StrCat(kPrefix, provider, kSuffix);
  const std::vector<std::string> folders = Folders(extra_folders);
  for (const std::string& folder : folders) {
    std::error_code error;
    if (Path path = Path(folder) / file_name; fs::exists(path, error)) return path;
  }
  sdk::Fail(TENON_NOT_FOUND, "there is no provider '", provider, "': ", file_name, " is not in ",
            sdk::Join(folders),
            ". The providers found are: ", sdk::Join(std::views::keys(ListPlugins(extra_folders))));
}

std::map<std::string, Path> ListPlugins(std::string_view extra_folders) {
  std::map<std::string, Path> plugins;
  for (const std::string& folder : Folders(extra_folders)) {
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
      const Path& path = entry.path();
      const std::string stem = path.stem();
      if (stem.starts_with(kPrefix) && path.extension() == kSuffix) {
        plugins.emplace(stem.substr(kPrefix.size()), path);
      }
    }
  }
  return plugins;
}

}  // namespace tenon::core
