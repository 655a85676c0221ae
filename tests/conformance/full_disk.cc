#include "tests/conformance/full_disk.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <mutex>

namespace tenon::conform {

void FillDisk() {
  std::signal(SIGXFSZ, SIG_IGN);
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  limit.rlim_cur = 1024;
  setrlimit(RLIMIT_FSIZE, &limit);
}

}  // namespace tenon::conform

// Drivers keep device memory in files without a name. The limit above would refuse those, as no
// full disk does, so this takes the place of the C library's function and lifts it for them.
// NOLINTNEXTLINE(readability-identifier-naming): the C library names it.
__attribute__((visibility("default"))) int ftruncate64(int fd, off64_t length) noexcept {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit lifted{limit.rlim_max, limit.rlim_max};
  if (struct stat file{}; fstat(fd, &file) == 0 && file.st_nlink == 0)
    setrlimit(RLIMIT_FSIZE, &lifted);
  const auto result = static_cast<int>(syscall(SYS_ftruncate, fd, length));
  setrlimit(RLIMIT_FSIZE, &limit);
  return result;
}
