#include "core/base/log.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <ranges>

namespace tenon::core {

void WriteLog(tenon_log_level level, std::string_view message) {
  constexpr std::array<std::string_view, 5> kLevels{"debug", "info", "warning", "error", "off"};
  const auto* const named = std::ranges::find(kLevels, EnvironmentVariable("TENON_LOG"));
  level = std::clamp<tenon_log_level>(level, TENON_LOG_DEBUG, TENON_LOG_ERROR);
  ptrdiff_t lowest = TENON_LOG_WARNING;
  if (named != kLevels.end()) lowest = named - kLevels.begin();
  if (level < lowest) return;
  std::string line = sdk::StrCat("tenon: ", kLevels[level], ": ", message);
  // A model's names must not steer the terminal.
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  std::fprintf(stderr, "%s\n", line.c_str());
}

std::string EnvironmentVariable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::vector<std::string> SplitPathList(std::string_view list) {
  std::vector<std::string> parts;
  for (const auto part : std::views::split(list, ':')) {
    if (!part.empty()) parts.emplace_back(part.begin(), part.end());
  }
  return parts;
}

}  // namespace tenon::core
