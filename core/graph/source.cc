#include "core/graph/source.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <thread>

#include "tenon/sdk/error.h"

namespace tenon::core {

using namespace std::chrono_literals;

Source::Source(const Path& path, std::string description) : description_(std::move(description)) {
  try {
    file_.emplace(path, O_RDONLY);
  } catch (const std::system_error& error) {
    sdk::Fail(TENON_NOT_FOUND, "cannot open ", description_, ": ", error.code().message());
  }
  sdk::Require(file_->IsRegular(), description_, " is ",
               std::filesystem::is_directory(path) ? "a folder" : "a pipe or a device",
               ", expected a file");
  identity_ = file_->Identity();
}

Source::Source(std::string_view memory, std::string description)
    : description_(std::move(description)),
      identity_{.size = memory.size()},
      bytes_{nullptr, memory} {}

Bytes Source::Read(uint64_t offset, uint64_t size) {
  const std::scoped_lock lock(mutex_);
  sdk::Require(!is_closed_, "a weight that was not pinned is read after compile");
  if (!file_) return bytes_.Part(offset, size);
  if (!bytes_.owner) bytes_ = file_->Map(identity_.size);
  Bytes part = bytes_.Part(offset, size);

  // Giving pages back costs a system call, which only a large part is worth.
  constexpr uint64_t kLarge = uint64_t{256} << 10;
  if (size < kLarge) return part;
  const uint64_t lead = offset % getpagesize();
  void* first_page = const_cast<char*>(part.view.data() - lead);
  part.owner = std::shared_ptr<void>(first_page,
                                     [mapping = bytes_.owner, length = lead + size](void* start) {
                                       madvise(start, length, MADV_DONTNEED);
                                     });
  return part;
}

bool Source::Settle() const {
  if (!file_ || !file_->HasReliableTimes()) return false;
  const std::chrono::nanoseconds wait = TimeUntilDistinct(identity_.changed_ns);
  if (wait > 50ms) return false;
  std::this_thread::sleep_for(wait);
  // A page that is dirty through a shared mapping takes more writes without moving the times.
  return fdatasync(file_->descriptor()) == 0 || errno == EROFS;
}

void Source::RequireUnchanged() const {
  if (!file_) return;
  FileIdentity now = file_->Identity();
  // A file that was deleted or renamed over has a new change time, but still its old bytes.
  if (file_->IsDeleted()) now.changed_ns = identity_.changed_ns;
  if (now != identity_) sdk::Fail(TENON_FAILED, description_, " changed while it was being loaded");
}

void Source::Close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  bytes_ = {};
  file_.reset();
}

}  // namespace tenon::core
