#ifndef TENON_CORE_BASE_LOG_H_
#define TENON_CORE_BASE_LOG_H_

#include <string>
#include <string_view>
#include <vector>

#include "tenon/abi/context.h"
#include "tenon/sdk/text.h"

namespace tenon::core {

// Writes to stderr if TENON_LOG (debug, info, warning, error or off) lets this level through.
void WriteLog(tenon_log_level level, std::string_view message);

template <class... Parts>
void Log(tenon_log_level level, const Parts&... parts) {
  WriteLog(level, sdk::StrCat(parts...));
}

// Empty if the variable is not set.
std::string EnvironmentVariable(const char* name);

// The non-empty parts of a list like PATH.
std::vector<std::string> SplitPathList(std::string_view list);

}  // namespace tenon::core

#endif  // TENON_CORE_BASE_LOG_H_
