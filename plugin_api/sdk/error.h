// Errors are exceptions on each side of the ABI, and a code with a message across it.

#ifndef TENON_SDK_ERROR_H_
#define TENON_SDK_ERROR_H_

#include <new>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "tenon/abi/base.h"
#include "tenon/sdk/text.h"

namespace tenon::sdk {

class Error : public std::runtime_error {
 public:
  Error(tenon_code code, const std::string& message) : std::runtime_error(message), code_(code) {}
  tenon_code code() const { return code_; }

 private:
  tenon_code code_;
};

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void Fail(tenon_code code, const Parts&... parts) {
  throw Error(code, StrCat(parts...));
}

// The message is only put together if the condition is false.
template <class... Parts>
void Require(bool condition, const Parts&... parts) {
  if (!condition) Fail(TENON_INVALID_ARGUMENT, parts...);
}

// Runs `body` at an ABI boundary. An exception goes to `report(code, message)`.
template <class Body, class Report>
tenon_code Catching(const Body& body, const Report& report) noexcept {
  try {
    body();
    return TENON_OK;
  } catch (const Error& error) {
    return report(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    return report(TENON_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return report(TENON_FAILED, error.what());
  } catch (...) {
    return report(TENON_FAILED, "unknown exception");
  }
}

}  // namespace tenon::sdk

#endif  // TENON_SDK_ERROR_H_
