#include "core/base/bytes.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "tenon/sdk/error.h"

namespace tenon::core {

std::shared_ptr<void> AllocateMemory(size_t size, size_t alignment) {
  const bool is_large = size >= kHugePage;
  void* data = nullptr;
  if (posix_memalign(&data, is_large ? kHugePage : std::max(alignment, kAlignment),
                     std::max<size_t>(size, 1)) != 0) {
    sdk::Fail(TENON_OUT_OF_MEMORY, "cannot allocate ", size, " bytes");
  }
  if (is_large) madvise(data, size / kHugePage * kHugePage, MADV_HUGEPAGE);
  return {data, std::free};
}

std::shared_ptr<void> AllocateZeroed(size_t size) {
  if (size < kHugePage) {
    std::shared_ptr<void> memory = AllocateMemory(size);
    std::memset(memory.get(), 0, size);
    return memory;
  }
  // The kernel aligns a mapping of whole huge pages to them.
  const size_t length = size + -size % kHugePage;
  void* data = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) sdk::Fail(TENON_OUT_OF_MEMORY, "cannot allocate ", size, " bytes");
  madvise(data, size / kHugePage * kHugePage, MADV_HUGEPAGE);
  return {data, [length](void* start) { munmap(start, length); }};
}

Bytes CopyBytes(std::string_view source, size_t alignment) {
  const std::shared_ptr<void> memory = AllocateMemory(source.size(), alignment);
  source.copy(static_cast<char*>(memory.get()), source.size());
  return OwnedBytes(memory, source.size());
}

}  // namespace tenon::core
