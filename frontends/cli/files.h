#ifndef TENON_FRONTENDS_CLI_FILES_H_
#define TENON_FRONTENDS_CLI_FILES_H_

#include <cstring>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <sstream>
#include <string_view>

#include "tenon/api/tenon.hpp"

namespace tenon::cli {

inline std::string ReadFile(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file)
    throw Error(TENON_NOT_FOUND, "cannot read '" + path.string() + "': " + std::strerror(errno));
  std::ostringstream stream;
  stream << file.rdbuf();
  return std::move(stream).str();
}

inline void WriteFile(const std::filesystem::path& path,
                      std::initializer_list<std::string_view> parts) {
  std::ofstream file(path, std::ios::binary);
  for (const std::string_view part : parts) file << part;
  file.close();
  if (!file)
    throw Error(TENON_FAILED, "cannot write '" + path.string() + "': " + std::strerror(errno));
}

inline std::string_view BytesOf(const Output& tensor) {
  return {static_cast<const char*>(tensor.data()), tensor.byte_count()};
}

}  // namespace tenon::cli

#endif  // TENON_FRONTENDS_CLI_FILES_H_
