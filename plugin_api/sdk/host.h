#ifndef TENON_SDK_HOST_H_
#define TENON_SDK_HOST_H_

#include <string_view>

#include "tenon/abi/ext/profiling.h"
#include "tenon/abi/host.h"
#include "tenon/sdk/error.h"
#include "tenon/sdk/thread_pool.h"

namespace tenon::sdk {

// The session that a provider serves. Valid for as long as the provider.
class Host {
 public:
  explicit Host(const tenon_host* host) : host_(host) {}

  tenon_precision precision() const { return host_->precision; }
  bool optimize() const { return host_->optimize; }

  // The value of an option that the plugin declares.
  std::string_view Option(std::string_view name) const {
    for (size_t i = 0; i < host_->options.count; ++i) {
      const tenon_option& option = *TENON_AT(tenon_option, host_->options, i);
      if (option.name == name) return option.value;
    }
    Fail(TENON_FAILED, "the plugin reads the option '", name, "' but does not declare it");
  }

  // Null if the host has no such extension.
  template <class Table>
  const Table* Extension(const char* id) const {
    return static_cast<const Table*>(host_->get_extension(host_, id));
  }

  const tenon_profiling* profiling() const {
    return Extension<tenon_profiling>(TENON_EXT_PROFILING);
  }

  ThreadPool thread_pool() const {
    return ThreadPool(Extension<tenon_thread_pool>(TENON_EXT_THREAD_POOL));
  }

 private:
  const tenon_host* host_;
};

}  // namespace tenon::sdk

#endif  // TENON_SDK_HOST_H_
