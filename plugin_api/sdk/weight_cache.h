#ifndef TENON_SDK_WEIGHT_CACHE_H_
#define TENON_SDK_WEIGHT_CACHE_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "tenon/abi/ext/blob_store.h"
#include "tenon/sdk/host.h"
#include "tenon/sdk/weight.h"

namespace tenon::sdk {

// Immutable bytes, aligned to 64.
using Blob = std::shared_ptr<const void>;

// Packs weights once ever, and shares the result among all sessions and processes.
class WeightCache {
 public:
  // Fills `packed`, which starts zeroed. Borrow the sources with this `context`, so that they are
  // given back as soon as they are packed.
  using Pack = std::function<void(const Context& context, void* packed)>;

  explicit WeightCache(const Host& host)
      : store_(host.Extension<tenon_blob_store>(TENON_EXT_BLOB_STORE)) {}

  // Returns the `byte_count` bytes that `pack` makes of `sources`, calling it only on a miss. The
  // recipe must spell out all else that those bytes depend on, apart from the plugin's version.
  Blob GetOrPack(const Context& context, std::span<const Weight> sources, std::string_view recipe,
                 size_t byte_count, const Pack& pack) const;

  // The same for bytes whose size only making them shows, such as compiled code. The recipe is the
  // whole key, so it holds the graph's digest if they depend on weights.
  struct Made {
    Blob owner;
    std::string_view bytes;
  };
  Made GetOrMake(const Context& context, std::string_view recipe,
                 const std::function<Made(const Context&)>& make) const;
  static Made Owning(std::string bytes);

 private:
  const tenon_blob_store* store_;
};

}  // namespace tenon::sdk

#endif  // TENON_SDK_WEIGHT_CACHE_H_
