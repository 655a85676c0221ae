#ifndef TENON_SDK_PROFILER_H_
#define TENON_SDK_PROFILER_H_

#include <chrono>
#include <cstdint>

#include "tenon/abi/ext/profiling.h"
#include "tenon/sdk/context.h"

namespace tenon::sdk {

// Reports the times of one call's parts, if anyone is listening.
class Profiler {
 public:
  // `profiling` may be null.
  Profiler(const tenon_profiling* profiling, const Context& context)
      : profiling_(profiling != nullptr && profiling->is_enabled(context.abi()) ? profiling
                                                                                : nullptr),
        context_(context) {}

  bool is_enabled() const { return profiling_ != nullptr; }
  // For work that was timed otherwise, as on a device. Only if it is enabled.
  void Record(const char* name, const char* category, int64_t begin, int64_t end) const {
    profiling_->record(context_.abi(), name, category, begin, end);
  }

  template <class Body>
  auto Measure(const char* name, const char* category, const Body& body) const {
    struct Span {
      ~Span() {
        if (profiling != nullptr) profiling->record(context, name, category, begin, Now());
      }

      const tenon_profiling* profiling;
      tenon_context* context;
      const char* name;
      const char* category;
      int64_t begin;
    };
    const Span span{profiling_, context_.abi(), name, category, profiling_ != nullptr ? Now() : 0};
    return body();
  }

  static int64_t Now() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  }

 private:
  const tenon_profiling* profiling_;
  Context context_;
};

}  // namespace tenon::sdk

#endif  // TENON_SDK_PROFILER_H_
