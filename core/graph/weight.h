#ifndef TENON_CORE_GRAPH_WEIGHT_H_
#define TENON_CORE_GRAPH_WEIGHT_H_

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <variant>
#include <vector>

#include "core/base/context.h"
#include "core/graph/source.h"
#include "core/store/store.h"
#include "tenon/sdk/graph.h"
#include "tenon/sdk/thread_pool.h"

namespace tenon::core {

// Bytes in the user's file or memory.
struct InSource {
  std::shared_ptr<Source> source;
  uint64_t offset;
};

// Bytes that nothing outside Tenon can change.
struct Held {
  Bytes bytes;
  bool is_mapped = false;  // From the store, and so shared.
};

// One output of a node on constants, computed only if someone reads it.
struct Fold {
  sdk::Node node;  // Its inputs index `operands`.
  std::vector<sdk::Weight> operands;
  size_t output;
};

// What handles and extensions need during claim and compile.
struct WeightServices {
  sdk::ThreadPool pool;
  Store* store;
  bool caches;  // If not, the store only keeps count.
  std::function<std::vector<Bytes>(Context&, const sdk::Node&, std::span<const sdk::Weight>)>
      evaluate;
  // Throws if a file that weights come from has changed.
  std::function<void()> require_unchanged;
  std::string model_header;  // As in Model.
};

// Below this size a weight is not worth a file of its own, nor lazy folding.
inline constexpr size_t kSmallWeightSize = size_t{32} << 10;

// The host's side of a weight handle.
class Weight : private tenon_weight {
 public:
  using Origin = std::variant<InSource, Held, Fold>;

  static sdk::Weight Make(sdk::ElementType type, sdk::Shape shape, Origin origin,
                          const std::optional<tenon_digest>& digest = {});

  static const Weight& From(const tenon_weight* handle) {
    return *static_cast<const Weight*>(handle);
  }
  static const Weight& From(const sdk::Weight& weight) { return From(weight.abi()); }

  // Hashes all that are not hashed yet in one parallel loop.
  static void ComputeDigests(Context& context, std::span<const sdk::Weight> weights);

  const Origin& origin() const { return origin_; }

  // How many folds deep it is.
  int fold_depth() const { return fold_depth_; }

  tenon_digest Digest(Context& context) const;
  Bytes Read(Context& context) const;

  // Moves the bytes out of the user's reach.
  const void* Pin(Context& context) const;

 private:
  Weight(sdk::ElementType type, sdk::Shape shape, Origin origin,
         const std::optional<tenon_digest>& known_digest);

  void SetDigest(std::string_view kind, std::string_view content) const;

  sdk::Shape shape_;
  Origin origin_;
  int fold_depth_ = 0;
  mutable std::atomic<size_t> references_ = 0;
  mutable std::recursive_mutex mutex_;
  mutable std::optional<tenon_digest> digest_;
  mutable std::optional<Bytes> pinned_;
};

}  // namespace tenon::core

#endif  // TENON_CORE_GRAPH_WEIGHT_H_
