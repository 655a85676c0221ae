#include "tests/conformance/host/call.h"

#include "tenon/sdk/error.h"
#include "tests/conformance/isolation.h"

namespace tenon::conform {

Call::Call(const Rules& rules, Trouble& trouble, std::string_view function)
    : rules_(rules),
      trouble_(trouble),
      function_(function),
      arena_(rules, "a context, graph or run", "the call that received it returned") {
  const tenon_context context{
      .size = TENON_CONTEXT_SIZE,
      .fail =
          [](tenon_context* self, tenon_code code, const char* message) {
            Expect(code != TENON_OK && message != nullptr,
                   "the plugin calls fail with TENON_OK, or without a message");
            Call& call = From(self);
            const std::scoped_lock lock(call.mutex_);
            if (call.failure_.empty()) call.failure_ = message;
            return code;
          },
      .log =
          [](tenon_context* /*self*/, tenon_log_level level, const char* message) {
            Expect(level >= TENON_LOG_DEBUG && level <= TENON_LOG_ERROR && message != nullptr,
                   "the plugin logs at an unknown level, or without a message");
          },
      .progress =
          [](tenon_context* /*self*/, const char* activity, uint64_t done, uint64_t total) {
            Expect(activity != nullptr && done <= total,
                   "the plugin reports progress without an activity, or past its total");
          },
      .is_cancelled = [](tenon_context* self) { return From(self).trouble_.is_cancelled.load(); }};
  context_ = arena_.Place(context, this);
}

void Call::ExpectDuring(std::string_view functions, const char* host_function) const {
  Expect(!rules_.lifetimes || functions.find(function_) != std::string_view::npos,
         "the plugin calls ", host_function, " during ", function_, ", but may only during ",
         functions);
}

void Call::ExpectOwnThread(const char* host_function) const {
  Expect(thread_ == std::this_thread::get_id(), "the plugin calls ", host_function,
         " from another thread than that of ", function_);
}

tenon_code Call::MaybeFail() {
  if (trouble_.keeps_step) {
    const auto beat = [] {
      return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::microseconds(200);
    };
    for (const auto now = beat(); beat() == now;) std::this_thread::yield();
  }
  if (trouble_.calls_until_failure-- != 0) return TENON_OK;
  return context_->fail(context_, TENON_OUT_OF_MEMORY, "the host is out of memory");
}

const void* Call::Lend(std::string_view bytes, size_t alignment, std::string_view name) {
  const std::scoped_lock lock(mutex_);
  return lent_.emplace_back(rules_, bytes, alignment, name, "the call that it was lent to returned")
      .data();
}

void Call::Check(tenon_code code) {
  if (code == TENON_OK) return;
  Expect(!failure_.empty(), function_, " fails with code ", code,
         ", but does not say why through the context's fail");
  sdk::Fail(code, function_, " fails: ", failure_);
}

}  // namespace tenon::conform
