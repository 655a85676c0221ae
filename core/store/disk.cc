#include "core/store/disk.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "core/base/log.h"
#include "core/store/shared_bytes.h"

namespace tenon::core {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// The sessions of a process share one mapping of each file.
Bytes MapShared(const File& file, const FileIdentity& identity) {
  static SharedBytes mappings;
  return mappings.GetOrMake(std::string(BytesOf(identity)),
                            [&] { return file.Map(identity.size); });
}

void WarnOnce(const Path& folder, std::string_view cause) {
  static std::mutex mutex;
  static std::set<Path> reported;
  const std::scoped_lock lock(mutex);
  if (!reported.insert(folder).second) return;
  Log(TENON_LOG_WARNING, "cannot write to the cache in '", folder.string(), "' (", cause,
      "), so packed weights stay in memory");
}

// With its time in the past, any later write to an entry changes its identity, however soon it
// comes.
void Backdate(const File& file) {
  std::array<timespec, 2> times{{{0, UTIME_OMIT}}};
  clock_gettime(CLOCK_REALTIME, &times[1]);
  times[1].tv_sec -= 3;
  CheckSystem(futimens(file.descriptor(), times.data()), "futimens");
}

}  // namespace

Disk::Disk(StoreFolders folders) : folders_(std::move(folders)), journal_(folders_.writable) {}

bool Disk::IsWritable() const {
  const std::scoped_lock lock(mutex_);
  return !folders_.writable.empty() && !has_failed_;
}

std::variant<Bytes, Miss> Disk::Find(const EntryKey& key, bool in_sealed_too) {
  std::variant<Bytes, Miss> result = Miss::kAbsent;
  if (!folders_.writable.empty()) result = FindIn(folders_.writable, key);
  for (const Path& sealed : folders_.sealed) {
    if (!in_sealed_too || std::holds_alternative<Bytes>(result)) break;
    std::variant<Bytes, Miss> next = FindIn(sealed, key);
    if (std::holds_alternative<Bytes>(next) || std::get<Miss>(result) == Miss::kAbsent)
      result = std::move(next);
  }
  return result;
}

std::variant<Bytes, Miss> Disk::FindIn(const Path& root, const EntryKey& key) try {
  const std::optional<File> file = File::TryOpen(key.PathIn(root));
  if (!file) return Miss::kAbsent;
  // Anyone who can write to a shared folder could otherwise choose this user's weights.
  if (&root == &folders_.writable && !file->BelongsToThisUser()) return Miss::kForeign;
  const FileIdentity identity = file->Identity();
  const std::optional<Entry> entry = Entry::Parse(MapShared(*file, identity));
  if (!entry) return Miss::kDamaged;

  Hash stamp = Journal::StampOf(identity);
  std::unique_lock lock(mutex_);
  if (!journal_.HasVerified({key.Name(), stamp})) {
    lock.unlock();
    const bool is_trusted = !folders_.writable.empty() && file->HasReliableTimes() &&
                            TimeUntilDistinct(identity.modified_ns) <= 0ns &&
                            fdatasync(file->descriptor()) == 0;
    if (!entry->MatchesChecksum()) return Miss::kDamaged;
    if (!is_trusted) stamp = {};
  }
  if (entry->key != key.text) return Miss::kForeign;
  NoteUse(key, stamp);
  return entry->payload;
} catch (const std::system_error&) {
  return Miss::kDamaged;
}

std::optional<File> Disk::Lock(const EntryKey& key, const sdk::Context& context) try {
  if (!Prepare()) return std::nullopt;
  // Each entry is one byte of one file, so there are no lock files to clean up.
  File file(folders_.writable / kFormatFolder / "lock", O_RDWR | O_CREAT | O_NOFOLLOW, 0600);
  if (folders_.seals) CheckSystem(fchmod(file.descriptor(), 0644), "chmod");
  struct flock range{
      .l_type = F_WRLCK, .l_start = static_cast<off_t>(key.Name()[0] >> 2), .l_len = 1};
  for (auto pause = 100us; fcntl(file.descriptor(), F_OFD_SETLK, &range) != 0;
       pause = std::min<std::chrono::microseconds>(pause * 2, 10ms)) {
    if (errno != EAGAIN && errno != EACCES) CheckSystem(-1, "lock");
    context.ThrowIfCancelled();
    std::this_thread::sleep_for(pause);
  }
  return file;
} catch (const std::system_error& error) {
  GiveUp(error.what());
  return std::nullopt;
}

std::optional<Bytes> Disk::Publish(const EntryKey& key, std::string_view payload,
                                   const std::function<void()>& confirm) {
  const Path path = key.PathIn(folders_.writable);
  const Path partial = Path(path).replace_extension(kPartialSuffix);
  try {
    if (!MakeRoom(Entry::FileSize(key.text, payload))) return std::nullopt;
    CreateFolder(path.parent_path());
    fs::remove(partial);  // A killed builder may have left one.
    const File file(partial, O_RDWR | O_CREAT | O_EXCL, 0400);
    Entry::Write(file, key.text, payload);
    confirm();
    Backdate(file);
    if (folders_.seals) CheckSystem(fchmod(file.descriptor(), 0444), "chmod");
    // If it is gone, the cache has just been cleared, and the open file still serves this session.
    if (rename(partial.c_str(), path.c_str()) != 0 && errno != ENOENT) CheckSystem(-1, "rename");
    const FileIdentity identity = file.Identity();
    NoteUse(key, file.HasReliableTimes() ? Journal::StampOf(identity) : Hash{});
    return MapShared(file, identity).Part(0, payload.size());
  } catch (const std::system_error& error) {
    unlink(partial.c_str());
    GiveUp(error.what());
    return std::nullopt;
  } catch (...) {
    unlink(partial.c_str());
    throw;
  }
}

Path Disk::OwnFolder(const std::string& area) try {
  if (!Prepare()) return {};
  Path folder = folders_.writable / kOwnFolders / area;
  CreateFolder(folder);
  return folder;
} catch (const std::system_error& error) {
  GiveUp(error.what());
  return {};
}

void Disk::Finish() {
  const std::scoped_lock lock(mutex_);
  if (folders_.seals) return;
  if (!folders_.writable.empty()) journal_.NoteUse(used_);
  // Other processes may have been adding to it too.
  if (inventory_) Inventory(folders_.writable).EvictTo(limit_);
}

bool Disk::Prepare() {
  const std::scoped_lock lock(mutex_);
  if (!IsWritable()) return false;
  if (!inventory_) {
    CreateFolder(folders_.writable / kFormatFolder);
    Inventory inventory(folders_.writable);
    limit_ = folders_.seals ? UINT64_MAX : inventory.DefaultLimit();
    inventory_ = std::move(inventory);
  }
  return true;
}

bool Disk::MakeRoom(uint64_t size) {
  const std::scoped_lock lock(mutex_);
  if (!inventory_) return false;
  const uint64_t wanted = added_ + size;
  if (wanted <= limit_) {
    inventory_->EvictTo(limit_ - wanted,
                        [&](const Path& path) { return needed_.contains(path.stem()); });
  }
  if (wanted + inventory_->total_size() > limit_) {
    WarnOnce(folders_.writable,
             sdk::StrCat("the model does not fit its limit of ", limit_, " bytes"));
    return false;
  }
  added_ = wanted;
  return true;
}

void Disk::CreateFolder(const Path& folder) const {
  if (fs::is_directory(folder)) return;
  if (folder.has_relative_path()) CreateFolder(folder.parent_path());
  if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) CheckSystem(-1, folder.c_str());
  if (folders_.seals) CheckSystem(chmod(folder.c_str(), 0755), folder.c_str());
}

void Disk::NoteUse(const EntryKey& key, const Hash& stamp) {
  const std::scoped_lock lock(mutex_);
  const Hash name = key.Name();
  used_[name] = stamp;
  needed_.insert(HexOf(BytesOf(name)));
}

void Disk::GiveUp(std::string_view cause) {
  // Sealing has no use for weights in memory.
  if (folders_.seals)
    sdk::Fail(TENON_FAILED, "cannot seal '", folders_.writable.string(), "': ", cause);
  const std::scoped_lock lock(mutex_);
  has_failed_ = true;
  WarnOnce(folders_.writable, cause);
}

}  // namespace tenon::core
