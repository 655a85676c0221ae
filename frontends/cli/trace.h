#ifndef TENON_FRONTENDS_CLI_TRACE_H_
#define TENON_FRONTENDS_CLI_TRACE_H_

#include <mutex>
#include <string>

#include "frontends/cli/printing.h"

namespace tenon::cli {

// Collects spans of work in the Trace Event format, which Perfetto opens.
class Trace {
 public:
  void Add(const char* name, const char* category, int64_t begin_ns, int64_t end_ns);

  // A monitor that adds every span to this trace.
  tenon_monitor Monitor();

  const Json& events() const { return events_; }
  void Save(const std::string& path) const;

 private:
  std::mutex mutex_;
  Json events_ = Json::array();
};

}  // namespace tenon::cli

#endif  // TENON_FRONTENDS_CLI_TRACE_H_
