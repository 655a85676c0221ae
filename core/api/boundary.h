// What every function of the C API shares.

#ifndef TENON_CORE_API_BOUNDARY_H_
#define TENON_CORE_API_BOUNDARY_H_

#include <cstring>
#include <memory_resource>
#include <string>
#include <vector>

#include "core/base/fork.h"
#include "core/runtime/session.h"
#include "tenon/api/tenon.h"

struct tenon_error {
  tenon_code code;
  std::string message;
};

struct tenon_output {
  tenon::core::Tensor tensor;
  tenon_tensor abi = tensor.Abi();
};

struct tenon_session {
  tenon_session(const tenon::core::SessionOptions& options, const tenon::core::Monitor& monitor);

  tenon::core::Session session;
  std::pmr::monotonic_buffer_resource memory;
  std::vector<tenon_value_info> inputs;
  std::vector<tenon_value_info> outputs;
};

namespace tenon::core {

// For when there is no memory even for an error. It is never freed.
inline tenon_error out_of_memory{TENON_OUT_OF_MEMORY, "out of memory"};

// Runs the body of an API function, and returns an exception as an error.
template <class Body>
tenon_error* ApiCall(const Body& body) noexcept {
  const ForkGuard guard;
  tenon_error* error = nullptr;
  sdk::Catching(body, [&](tenon_code code, const char* message) {
    try {
      error = new tenon_error{code, message};
    } catch (const std::bad_alloc&) {
      error = &out_of_memory;
    }
    return code;
  });
  return error;
}

// A caller built against older headers has a shorter struct. What it lacks is zero.
template <class Struct>
Struct Completed(const Struct* given, const char* name) {
  sdk::Require(given != nullptr && given->size > sizeof(given->size), name,
               " is NULL or its size is not set");
  Struct result{};
  std::memcpy(&result, given, std::min(given->size, sizeof(Struct)));
  return result;
}

inline Feed FeedOf(const tenon_named_tensor* given) {
  const tenon_named_tensor named = Completed(given, "a named tensor");
  sdk::Require(named.name != nullptr, "a tensor has no name");
  if (named.resident == nullptr) return {named.name, Completed(named.tensor, "a tensor")};
  const Tensor& tensor = named.resident->tensor;
  return {named.name, named.resident->abi,
          tensor.device != nullptr || tensor.items ? &tensor : nullptr};
}

inline std::string TextOrEmpty(const char* text) { return text != nullptr ? text : ""; }

}  // namespace tenon::core

#endif  // TENON_CORE_API_BOUNDARY_H_
