#ifndef TENON_FRONTENDS_CLI_FILES_H_
#define TENON_FRONTENDS_CLI_FILES_H_

#include <cstring>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <string_view>

#include "tenon/api/tenon.hpp"

namespace tenon::cli {

inline void WriteFile(const std::filesystem::path& path,
                      std::initializer_list<std::string_view> parts) {
  std::ofstream file(path, std::ios::binary);
  for (const std::string_view part : parts) file << part;
  file.close();
  if (!file)
    throw Error(TENON_FAILED, "cannot write '" + path.string() + "': " + std::strerror(errno));
}

}  // namespace tenon::cli

#endif  // TENON_FRONTENDS_CLI_FILES_H_
