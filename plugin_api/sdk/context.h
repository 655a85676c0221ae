#ifndef TENON_SDK_CONTEXT_H_
#define TENON_SDK_CONTEXT_H_

#include <string>

#include "tenon/abi/context.h"
#include "tenon/sdk/error.h"

namespace tenon::sdk {

// The host's services for the current call. It must not outlive that call.
class Context {
 public:
  explicit Context(tenon_context* context) : context_(context) {}

  tenon_context* abi() const { return context_; }

  void Log(tenon_log_level level, const std::string& message) const {
    context_->log(context_, level, message.c_str());
  }

  void Progress(const char* activity, uint64_t done, uint64_t total) const {
    context_->progress(context_, activity, done, total);
  }

  void ThrowIfCancelled() const {
    if (context_->is_cancelled(context_)) Fail(TENON_CANCELLED, "cancelled");
  }

 private:
  tenon_context* context_;
};

// Unwinds if a host function failed. The host has recorded the real message, and keeps it.
inline void CheckHost(tenon_code code) {
  if (code != TENON_OK) Fail(code, "a call to the host failed");
}

// Runs the body of an ABI function, and turns an exception into a failure of its context.
template <class Body>
tenon_code Guard(tenon_context* context, const Body& body) noexcept {
  return Catching(body, [context](tenon_code code, const char* message) {
    return context->fail(context, code, message);
  });
}

}  // namespace tenon::sdk

#endif  // TENON_SDK_CONTEXT_H_
