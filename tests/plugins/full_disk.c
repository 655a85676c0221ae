// Preloaded, it makes the disk full halfway through each entry of the cache.

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-identifier-naming): the C library names the parameters.
__attribute__((visibility("default"))) ssize_t write(int descriptor, const void* data,
                                                     size_t size) {
  char link[64];
  char path[4096] = "";
  snprintf(link, sizeof(link), "/proc/self/fd/%d", descriptor);
  if (readlink(link, path, sizeof(path) - 1) > 0 && strstr(path, ".partial") != NULL) {
    if (lseek(descriptor, 0, SEEK_CUR) != 0) {
      errno = ENOSPC;
      return -1;
    }
    size /= 2;
  }
  return syscall(SYS_write, descriptor, data, size);
}
