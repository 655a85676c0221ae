#include "frontends/cli/trace.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "frontends/cli/files.h"

namespace tenon::cli {

void Trace::Add(const char* name, const char* category, int64_t begin_ns, int64_t end_ns) {
  const auto microseconds = [](int64_t nanoseconds) {
    return static_cast<double>(nanoseconds) / 1000;
  };
  const std::scoped_lock lock(mutex_);
  events_.push_back({{"name", name},
                     {"cat", category},
                     {"ph", "X"},
                     {"ts", microseconds(begin_ns)},
                     {"dur", microseconds(end_ns - begin_ns)},
                     {"pid", 1},
                     {"tid", syscall(SYS_gettid)}});
}

tenon_monitor Trace::Monitor() {
  return {.size = TENON_MONITOR_SIZE,
          .user = this,
          .span = [](void* self, const char* name, const char* category, int64_t begin,
                     int64_t end) { static_cast<Trace*>(self)->Add(name, category, begin, end); }};
}

void Trace::Save(const std::string& path) const {
  WriteFile(path,
            {Json{{"traceEvents", events_}}.dump(-1, ' ', true, Json::error_handler_t::replace)});
}

}  // namespace tenon::cli
