#ifndef TENON_CORE_BASE_CONTEXT_H_
#define TENON_CORE_BASE_CONTEXT_H_

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "core/base/bytes.h"
#include "tenon/abi/context.h"
#include "tenon/sdk/context.h"
#include "tenon/sdk/profiler.h"

namespace tenon::core {

// How an application follows and stops a call. Each function may be empty.
struct Monitor {
  std::function<void(const char* activity, uint64_t done, uint64_t total)> progress;
  std::function<bool()> is_cancelled;
  std::function<void(const char* name, const char* category, int64_t begin, int64_t end)> span;
};

struct WeightServices;

// The host's side of one call into a plugin.
class Context : public tenon_context {
 public:
  // `services` are for claim and compile.
  explicit Context(const Monitor& monitor, const WeightServices* services = nullptr);

  static Context& From(tenon_context* abi) { return *static_cast<Context*>(abi); }

  // A context for a call made within this one.
  Context Nested() const { return With(services_); }
  Context With(const WeightServices* services) const { return Context(monitor_, services); }

  // The profiling extension, which reports to each context's monitor.
  static const tenon_profiling kProfiling;

  // Runs `body`, and reports its time to the monitor.
  template <class Body>
  auto Measure(const char* name, const char* category, const Body& body) {
    return sdk::Profiler(&kProfiling, sdk::Context(this)).Measure(name, category, body);
  }

  const WeightServices& services() const;

  // Throws the recorded failure, if `code` is one. `who` is named if it recorded none.
  void Check(tenon_code code, std::string_view who);

  // Keeps bytes alive until the call ends.
  const void* Hold(Bytes bytes);

 private:
  const Monitor& monitor_;
  const WeightServices* services_;
  std::mutex mutex_;
  std::string failure_;
  std::vector<Bytes> held_;
};

}  // namespace tenon::core

#endif  // TENON_CORE_BASE_CONTEXT_H_
