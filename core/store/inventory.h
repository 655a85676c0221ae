// A store's folder as a whole: what is in it, and making it smaller. Only files that Tenon names
// are ever touched, so pointing this at the wrong folder does no harm.

#ifndef TENON_CORE_STORE_INVENTORY_H_
#define TENON_CORE_STORE_INVENTORY_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/store/entry.h"

namespace tenon::core {

// TENON_CACHE_DIR, or else `tenon` in the user's cache folder. Empty if there is neither.
Path DefaultStoreFolder();

// Reads sizes such as "500000", "512MB" and "2GiB". `what` is named in an error.
uint64_t ParseByteSize(const std::string& text, std::string_view what);

// Entries and partial files of every format.
class Inventory {
 public:
  struct Item {
    Path path;
    uint64_t size;
  };

  explicit Inventory(Path root);

  // The least recently used first.
  const std::vector<Item>& items() const { return items_; }
  uint64_t total_size() const { return total_size_; }

  // TENON_CACHE_LIMIT, or else 10 GB and at most half of the space that the store could fill.
  uint64_t DefaultLimit() const;

  // Removes the least recently used items until the rest fit, sparing those that `is_needed`.
  void EvictTo(uint64_t size, const std::function<bool(const Path&)>& is_needed = {});

  // Reads every entry of this format, and removes and returns those that are damaged.
  std::vector<Item> RemoveDamaged();

  // Removes everything, the plugins' own folders included.
  void Clear();

 private:
  void RemoveIf(const std::function<bool(const Item&)>& condition);

  Path root_;
  std::vector<Item> items_;
  uint64_t total_size_ = 0;
};

}  // namespace tenon::core

#endif  // TENON_CORE_STORE_INVENTORY_H_
