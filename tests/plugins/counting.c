// Preloaded, it adds up every byte that the process asks of the heap or of mmap, freed or not.

#include <dlfcn.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/mman.h>

#define EXPORTED __attribute__((visibility("default")))

extern atomic_size_t allocated_bytes;
EXPORTED atomic_size_t allocated_bytes;

// NOLINTBEGIN(bugprone-reserved-identifier): glibc's names for its own allocator.
void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* old, size_t size);
void* __libc_memalign(size_t alignment, size_t size);
// NOLINTEND(bugprone-reserved-identifier)

static size_t Counted(size_t size) {
  allocated_bytes += size;
  return size;
}

EXPORTED void* malloc(size_t size) { return __libc_malloc(Counted(size)); }
EXPORTED void* calloc(size_t count, size_t size) { return __libc_calloc(1, Counted(count * size)); }
EXPORTED void* realloc(void* old, size_t size) { return __libc_realloc(old, Counted(size)); }
EXPORTED void* aligned_alloc(size_t alignment, size_t size) {
  return __libc_memalign(alignment, Counted(size));
}

EXPORTED void* mmap(void* at, size_t size, int protection, int flags, int file, off_t offset) {
  void* (*next)(void*, size_t, int, int, int, off_t) = dlsym(RTLD_NEXT, "mmap");
  return next(at, Counted(size), protection, flags, file, offset);
}
