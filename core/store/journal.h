#ifndef TENON_CORE_STORE_JOURNAL_H_
#define TENON_CORE_STORE_JOURNAL_H_

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/store/entry.h"

namespace tenon::core {

// A store's log of the entries that were used, oldest first. Its order drives eviction, and each
// record also says in which state the entry's checksum held. Keeping this outside the entries
// leaves their identities unchanged. Losing it costs only time, so no failure to write it is an
// error.
class Journal {
 public:
  struct Record {
    bool operator==(const Record&) const = default;

    Hash name;
    Hash stamp;
  };

  // Stands for this state of a file during this boot. After a crash, a file can have its old
  // identity and not its old bytes.
  static Hash StampOf(const FileIdentity& identity);

  explicit Journal(const Path& root);

  bool HasVerified(const Record& record);

  // Appends the records, unless the journal already ends with them.
  void NoteUse(const std::map<Hash, Hash>& stamps_by_name);

  // For each file name, a number that is higher the more recently it was used.
  std::map<std::string, size_t> Recency() const;

  // Rewrites it with only the latest record of each entry that `keep` accepts by file name.
  void Compact(const std::function<bool(const std::string&)>& keep) const;

 private:
  Path path_;
  Bytes bytes_;
  std::span<const Record> records_;
  // Records are indexed from the end, and only as far as lookups need.
  std::map<Hash, Hash> latest_stamps_;
  size_t unindexed_ = 0;
};

}  // namespace tenon::core

#endif  // TENON_CORE_STORE_JOURNAL_H_
