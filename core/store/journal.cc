#include "core/store/journal.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

#include "tenon/sdk/text.h"

namespace tenon::core {
namespace {

// Repeats are squeezed out each time the journal has grown by this many records.
constexpr size_t kCompactEvery = 16384;

std::string FileNameOf(const Journal::Record& record) {
  return HexOf(BytesOf(record.name)).append(kEntrySuffix);
}

// It reads instead of mapping, because a mapping would crash if the file were cut short.
Bytes ReadWhole(const Path& path, size_t size_if_unknown = 0) {
  const std::optional<File> file = File::TryOpen(path);
  if (!file) return {};
  const size_t size = std::max<size_t>(file->Identity().size, size_if_unknown);
  const std::shared_ptr<void> memory = AllocateMemory(size);
  return OwnedBytes(memory, std::max<ssize_t>(read(file->descriptor(), memory.get(), size), 0));
}

}  // namespace

Hash Journal::StampOf(const FileIdentity& identity) {
  static const std::string kBoot(ReadWhole("/proc/sys/kernel/random/boot_id", 64).view);
  // Without a boot id, a stamp holds for this process alone.
  return HashOf(sdk::StrCat(BytesOf(identity), kBoot, kBoot.empty() ? getpid() : 0));
}

Journal::Journal(const Path& root)
    : path_(root / kFormatFolder / "journal"),
      bytes_(root.empty() ? Bytes{} : ReadWhole(path_)),
      records_(static_cast<const Record*>(bytes_.data()), bytes_.size() / sizeof(Record)),
      unindexed_(records_.size()) {}

bool Journal::HasVerified(const Record& record) {
  while (unindexed_ > 0 && !latest_stamps_.contains(record.name)) {
    --unindexed_;
    latest_stamps_.emplace(records_[unindexed_].name, records_[unindexed_].stamp);
  }
  const auto found = latest_stamps_.find(record.name);
  return found != latest_stamps_.end() && found->second == record.stamp;
}

void Journal::NoteUse(const std::map<Hash, Hash>& stamps_by_name) {
  std::string added;
  for (const auto& [name, stamp] : stamps_by_name) added += BytesOf(Record{name, stamp});
  const bool is_torn = bytes_.size() % sizeof(Record) != 0;
  if (!is_torn && bytes_.view.ends_with(added)) return;
  if (is_torn || (records_.size() + stamps_by_name.size()) / kCompactEvery !=
                     records_.size() / kCompactEvery) {
    Compact([](const std::string&) { return true; });
  }
  try {
    File(path_, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW, 0600).Write(added);
  } catch (const std::system_error&) {
    return;
  }
}

std::map<std::string, size_t> Journal::Recency() const {
  std::map<std::string, size_t> recency;
  for (size_t i = 0; i < records_.size(); ++i) recency[FileNameOf(records_[i])] = i + 1;
  return recency;
}

void Journal::Compact(const std::function<bool(const std::string&)>& keep) const {
  std::string kept;
  const std::map<std::string, size_t> recency = Recency();
  for (size_t i = 0; i < records_.size(); ++i) {
    const std::string name = FileNameOf(records_[i]);
    if (recency.at(name) == i + 1 && keep(name)) kept += BytesOf(records_[i]);
  }
  if (kept == bytes_.view) return;
  // In place: whatever a racing reader or writer makes of it is at worst a record that matches
  // nothing.
  try {
    File(path_, O_WRONLY | O_TRUNC | O_APPEND | O_NOFOLLOW).Write(kept);
  } catch (const std::system_error&) {
    return;
  }
}

}  // namespace tenon::core
