#include "tests/conformance/full_disk.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <mutex>

namespace tenon::conform {
namespace {

constexpr rlim_t kLargestFile = 1024;
std::atomic<bool> is_full = false;

void LimitFiles(rlim_t size) {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  limit.rlim_cur = std::min(size, limit.rlim_max);
  setrlimit(RLIMIT_FSIZE, &limit);
}

// Drivers and compilers keep memory in files without a name. The limit would refuse those, as no
// full disk does.
template <class... Arguments>
ssize_t SparingMemory(int call, int descriptor, Arguments... arguments) {
  struct stat file{};
  if (!is_full || fstat(descriptor, &file) != 0 || file.st_nlink != 0)
    return syscall(call, descriptor, arguments...);
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  LimitFiles(RLIM_INFINITY);
  const ssize_t result = syscall(call, descriptor, arguments...);
  LimitFiles(kLargestFile);
  return result;
}

}  // namespace

void FillDisk() {
  std::signal(SIGXFSZ, SIG_IGN);
  is_full = true;
  LimitFiles(kLargestFile);
}

}  // namespace tenon::conform

// These take the place of the C library's, whose names they keep.
// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
__attribute__((visibility("default"))) int ftruncate64(int fd, off64_t length) noexcept {
  return static_cast<int>(tenon::conform::SparingMemory(SYS_ftruncate, fd, length));
}

__attribute__((visibility("default"))) ssize_t write(int fd, const void* bytes, size_t size) {
  return tenon::conform::SparingMemory(SYS_write, fd, bytes, size);
}

__attribute__((visibility("default"))) ssize_t writev(int fd, const iovec* parts, int count) {
  return tenon::conform::SparingMemory(SYS_writev, fd, parts, count);
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
