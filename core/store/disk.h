#ifndef TENON_CORE_STORE_DISK_H_
#define TENON_CORE_STORE_DISK_H_

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <variant>
#include <vector>

#include "core/base/context.h"
#include "core/store/inventory.h"
#include "core/store/journal.h"

namespace tenon::core {

struct StoreFolders {
  Path writable;             // Empty for none.
  std::vector<Path> sealed;  // Read-only, searched after it.
  bool seals = false;        // The writable folder is to be shipped: open to all, and unlimited.
};

// Why there was no usable entry.
enum class Miss : uint8_t { kAbsent, kDamaged, kForeign };

// One session's access to the entries on disk. Any thread may use it. A disk that fails is reported
// once and never throws.
class Disk {
 public:
  explicit Disk(StoreFolders folders);

  bool IsWritable() const;

  // Gives the payload, mapped, only if it is sound.
  std::variant<Bytes, Miss> Find(const EntryKey& key, bool in_sealed_too);

  // Waits until no other thread or process is building this entry, and keeps them out while the
  // file is open. The kernel releases it when a process dies. Nothing if the disk is not writable.
  std::optional<File> Lock(const EntryKey& key, const sdk::Context& context);

  // Publishes an entry atomically, under its Lock, and gives it mapped. Nothing if it does not fit.
  // `confirm` is called between writing and publishing, and may throw.
  std::optional<Bytes> Publish(const EntryKey& key, std::string_view payload,
                               const std::function<void()>& confirm);

  const std::vector<Path>& sealed_folders() const { return folders_.sealed; }
  bool seals() const { return folders_.seals; }
  // Empty if there can be none.
  Path OwnFolder(const std::string& area);

  // Records what the session used, and enforces the size limit.
  void Finish();

 private:
  std::variant<Bytes, Miss> FindIn(const Path& root, const EntryKey& key);
  bool Prepare();
  bool MakeRoom(uint64_t size);
  void CreateFolder(const Path& folder) const;
  void NoteUse(const EntryKey& key, const Hash& stamp);
  void GiveUp(std::string_view cause);

  StoreFolders folders_;
  mutable std::recursive_mutex mutex_;
  Journal journal_;
  std::map<Hash, Hash> used_;
  std::set<std::string> needed_;        // The same entries, by the stems of their files.
  std::optional<Inventory> inventory_;  // Taken before the first write.
  uint64_t limit_ = 0;
  uint64_t added_ = 0;
  bool has_failed_ = false;
};

}  // namespace tenon::core

#endif  // TENON_CORE_STORE_DISK_H_
