#ifndef TENON_TESTS_CONFORMANCE_HOST_CALL_H_
#define TENON_TESTS_CONFORMANCE_HOST_CALL_H_

#include <atomic>
#include <mutex>
#include <thread>

#include "tenon/abi/context.h"
#include "tests/conformance/host/guarded.h"

namespace tenon::conform {

// Trouble that a check arranges for the plugin.
struct Trouble {
  std::atomic<int64_t> calls_until_failure = -1;  // Of the host's functions that can fail.
  std::atomic<bool> is_cancelled = false;
  // Threads leave the host's functions at the same moments, which lets races show.
  std::atomic<bool> keeps_step = false;
};

// The host's side of one call into the plugin.
class Call {
 public:
  // `function` is the ABI's name for it. A blob's builder counts as "compile".
  Call(const Rules& rules, Trouble& trouble, std::string_view function);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  static Call& From(tenon_context* context) { return Arena::OwnerOf<Call>(context); }

  tenon_context* context() const { return context_; }
  Arena& arena() { return arena_; }
  const Rules& rules() const { return rules_; }
  Trouble& trouble() const { return trouble_; }

  // Both fail the case unless the plugin may call `host_function` now.
  void ExpectDuring(std::string_view functions, const char* host_function) const;
  void ExpectOwnThread(const char* host_function) const;

  // What a host function starts with: TENON_OK, or a failure that it has recorded.
  tenon_code MaybeFail();
  // A read-only copy that lasts as long as the call.
  const void* Lend(std::string_view bytes, size_t alignment, std::string_view name);
  // Throws the recorded failure, if `code` is one.
  void Check(tenon_code code);

 private:
  const Rules& rules_;
  Trouble& trouble_;
  std::string_view function_;
  std::thread::id thread_ = std::this_thread::get_id();
  std::mutex mutex_;
  std::string failure_;
  std::deque<Guarded> lent_;
  Arena arena_;
  tenon_context* context_;
};

}  // namespace tenon::conform

#endif  // TENON_TESTS_CONFORMANCE_HOST_CALL_H_
