#include "core/base/file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

namespace tenon::core {
namespace {

constexpr int64_t kNanosecondsPerSecond = 1'000'000'000;
// Without O_NONBLOCK, opening a named pipe would hang.
constexpr int kAlwaysFlags = O_CLOEXEC | O_NONBLOCK;

struct stat StatusOf(int descriptor) {
  struct stat status{};
  CheckSystem(fstat(descriptor, &status), "stat");
  return status;
}

int64_t Nanoseconds(const timespec& time) {
  return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * kNanosecondsPerSecond +
                              time.tv_nsec);
}

}  // namespace

void CheckSystem(int64_t result, const char* action) {
  if (result == -1) throw std::system_error(errno, std::generic_category(), action);
}

std::chrono::nanoseconds TimeUntilDistinct(int64_t timestamp_ns) {
  using namespace std::chrono_literals;
  // The kernel's clock for files ticks at least every 10 ms. Some filesystems keep whole seconds.
  const std::chrono::nanoseconds tick = timestamp_ns % kNanosecondsPerSecond == 0 ? 2s : 20ms;
  return std::chrono::nanoseconds(timestamp_ns) -
         std::chrono::system_clock::now().time_since_epoch() + tick;
}

File::File(const Path& path, int flags, mode_t mode)
    : descriptor_(open(path.c_str(), flags | kAlwaysFlags, mode)) {
  CheckSystem(descriptor_, path.c_str());
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::optional<File> File::TryOpen(const Path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | kAlwaysFlags);
  if (descriptor < 0) return std::nullopt;
  return File(descriptor);
}

FileIdentity File::Identity() const {
  const struct stat status = StatusOf(descriptor_);
  return {status.st_dev, status.st_ino, static_cast<uint64_t>(status.st_size),
          Nanoseconds(status.st_mtim), Nanoseconds(status.st_ctim)};
}

bool File::IsRegular() const { return S_ISREG(StatusOf(descriptor_).st_mode); }

bool File::IsDeleted() const { return StatusOf(descriptor_).st_nlink == 0; }

bool File::BelongsToThisUser() const { return StatusOf(descriptor_).st_uid == geteuid(); }

bool File::HasReliableTimes() const {
  constexpr uint32_t kXfsMagic = 0x58465342;
  struct statfs status{};
  if (fstatfs(descriptor_, &status) != 0) return false;
  const auto type = static_cast<uint32_t>(status.f_type);
  return type == EXT4_SUPER_MAGIC || type == kXfsMagic || type == BTRFS_SUPER_MAGIC ||
         type == F2FS_SUPER_MAGIC;
}

Bytes File::Map(size_t size) const {
  if (size == 0) return {};
  void* data = mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor_, 0);
  CheckSystem(data == MAP_FAILED ? -1 : 0, "mmap");
  // What has to come from the disk then comes as huge pages, which later starts map at once.
  if (size >= kHugePage) madvise(data, size, MADV_HUGEPAGE);
  return OwnedBytes(std::shared_ptr<void>(data, [size](void* start) { munmap(start, size); }),
                    size);
}

void File::Write(std::string_view bytes) const {
  // Writing past the process's limit on file sizes would not fail, but kill it.
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && Identity().size + bytes.size() > limit.rlim_cur) {
    throw std::system_error(std::make_error_code(std::errc::file_too_large), "write");
  }
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(descriptor_, bytes.data(), bytes.size()));
    CheckSystem(written, "write");
    bytes.remove_prefix(written);
  }
}

}  // namespace tenon::core
