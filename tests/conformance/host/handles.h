// The reference-counted things that a plugin holds: weights and blobs.
#ifndef TENON_TESTS_CONFORMANCE_HOST_HANDLES_H_
#define TENON_TESTS_CONFORMANCE_HOST_HANDLES_H_

#include <map>
#include <optional>

#include "tenon/abi/ext/blob_store.h"
#include "tests/conformance/host/call.h"
#include "tests/conformance/tensor.h"

namespace tenon::conform {

class StrictWeight {
 public:
  // It starts with one reference, the graph's.
  StrictWeight(const Rules& rules, Tensor tensor, const tenon_digest& digest);
  StrictWeight(const StrictWeight&) = delete;
  StrictWeight& operator=(const StrictWeight&) = delete;

  static StrictWeight& From(const tenon_weight* abi) { return Arena::OwnerOf<StrictWeight>(abi); }

  const tenon_weight* abi() const { return abi_; }
  std::string_view bytes() const { return tensor_.bytes; }
  const tenon_digest& digest() const { return digest_; }
  bool IsHeldByPlugin() const { return plugin_references_ > 0; }
  void LeaveGraph();

 private:
  void Count(int change);

  const Rules& rules_;
  Tensor tensor_;
  tenon_digest digest_;
  std::mutex mutex_;
  int plugin_references_ = 0;
  bool is_in_graph_ = true;
  std::optional<Arena> arena_;
  std::optional<Guarded> pinned_;
  const tenon_weight* abi_;
};

// The blob store extension, in memory. It offers no folder.
class StrictStore {
 public:
  StrictStore(const Rules& rules, Arena& arena);

  const tenon_blob_store* abi() const { return abi_; }
  size_t CountHeld() const;

 private:
  struct Loan {
    const Rules& rules;
    std::optional<Guarded> bytes;
    std::optional<Arena> arena;
  };

  const tenon_blob* GetOrBuild(Call& call, const tenon_blob_key& key, tenon_blob_builder build,
                               void* closure);

  const Rules& rules_;
  std::recursive_mutex mutex_;
  std::map<std::string, std::string> entries_;
  std::deque<Loan> loans_;
  const tenon_blob_store* abi_;
};

}  // namespace tenon::conform

#endif  // TENON_TESTS_CONFORMANCE_HOST_HANDLES_H_
