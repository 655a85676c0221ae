#include "core/base/context.h"

#include <utility>

#include "core/base/log.h"

namespace tenon::core {

Context::Context(const Monitor& monitor, const WeightServices* services)
    : tenon_context{.size = TENON_CONTEXT_SIZE}, monitor_(monitor), services_(services) {
  fail = [](tenon_context* abi, tenon_code code, const char* message) noexcept {
    Context& self = From(abi);
    const std::scoped_lock lock(self.mutex_);
    if (self.failure_.empty() && message != nullptr) self.failure_ = message;
    return code;
  };
  log = [](tenon_context* /*abi*/, tenon_log_level level, const char* message) noexcept {
    WriteLog(level, message);
  };
  progress = [](tenon_context* abi, const char* activity, uint64_t done, uint64_t total) noexcept {
    if (const auto& report = From(abi).monitor_.progress) report(activity, done, total);
  };
  is_cancelled = [](tenon_context* abi) noexcept {
    const auto& ask = From(abi).monitor_.is_cancelled;
    return ask && ask();
  };
}

const tenon_profiling Context::kProfiling{
    .size = TENON_PROFILING_SIZE,
    .is_enabled =
        [](tenon_context* abi) noexcept { return static_cast<bool>(From(abi).monitor_.span); },
    .record =
        [](tenon_context* abi, const char* name, const char* category, int64_t begin,
           int64_t end) noexcept {
          if (const auto& report = From(abi).monitor_.span) report(name, category, begin, end);
        }};

const WeightServices& Context::services() const {
  sdk::Require(services_ != nullptr, "weights can be read only during claim and compile");
  return *services_;
}

void Context::Check(tenon_code code, std::string_view who) {
  if (code == TENON_OK) return;
  const std::scoped_lock lock(mutex_);
  if (failure_.empty()) sdk::Fail(code, who, " failed with code ", code, " and gave no reason");
  throw sdk::Error(code, std::exchange(failure_, {}));
}

const void* Context::Hold(Bytes bytes) {
  const std::scoped_lock lock(mutex_);
  return held_.emplace_back(std::move(bytes)).data();
}

}  // namespace tenon::core
