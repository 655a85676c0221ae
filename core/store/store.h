#ifndef TENON_CORE_STORE_STORE_H_
#define TENON_CORE_STORE_STORE_H_

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "core/store/disk.h"

namespace tenon::core {

struct StoreStats {
  uint64_t hits = 0;
  std::map<std::string, uint64_t> misses;  // By reason.
  uint64_t packed_bytes = 0;               // Built by this session.
  uint64_t unstored_bytes = 0;             // Built, but not written to the disk.
  uint64_t mapped_bytes = 0;               // Pages of the store's files, shared among processes.
  uint64_t private_bytes = 0;              // Memory that this session added to its process.
};

// One session's view of the blob store: the disk where it can be used, and else memory that the
// sessions of this process share. Any thread may use it.
class Store {
 public:
  struct Build {
    // The bytes to store. Without an owner, they are copied if they are to stay in memory.
    std::function<Bytes()> make;
    // Called once they are written or copied. It throws if they must not be kept after all.
    std::function<void()> confirm;
  };

  explicit Store(StoreFolders folders) : disk_(std::move(folders)) {}

  // The bytes are aligned to 64.
  Bytes GetOrBuild(const EntryKey& key, const sdk::Context& context, const Build& build);

  // For bytes too few to be worth a file.
  Bytes ShareInMemory(const EntryKey& key, const Build& build);

  // For a session with the cache off. It needs no key, so nothing is hashed.
  Bytes BuildUnshared(const Build& build);

  // For an entry that is replaced when `is_current` finds its payload out of date. Such an entry
  // describes this machine, so it never comes from a sealed folder.
  std::optional<Bytes> FindCurrent(const EntryKey& key,
                                   const std::function<bool(const Bytes&)>& is_current);
  std::optional<Bytes> Replace(const EntryKey& key, const sdk::Context& context,
                               std::string_view payload);

  void CountMiss(const std::string& reason);
  void CountPrivate(size_t size);

  Disk& disk() { return disk_; }
  StoreStats stats() const;

 private:
  Bytes CountMapped(Bytes bytes, bool is_hit);
  void CountPacked(const std::string& reason, size_t size);

  Disk disk_;
  mutable std::mutex mutex_;
  StoreStats stats_;
  std::set<const void*> counted_;
};

}  // namespace tenon::core

#endif  // TENON_CORE_STORE_STORE_H_
