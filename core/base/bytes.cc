#include "core/base/bytes.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "tenon/sdk/error.h"

namespace tenon::core {
namespace {

// The kernel aligns a mapping of whole huge pages to them.
std::shared_ptr<void> MapAnonymous(size_t size) {
  const size_t length = size + -size % kHugePage;
  void* data = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) sdk::Fail(TENON_OUT_OF_MEMORY, "cannot allocate ", size, " bytes");
  return {data, [length](void* start) { munmap(start, length); }};
}

void AskForHugePages(void* data, size_t size) {
  if (size >= kHugePage) madvise(data, size / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace

std::shared_ptr<void> AllocateMemory(size_t size, size_t alignment) {
  const bool is_large = size >= kHugePage;
  void* data = nullptr;
  if (posix_memalign(&data, is_large ? kHugePage : std::max(alignment, kAlignment),
                     std::max<size_t>(size, 1)) != 0) {
    sdk::Fail(TENON_OUT_OF_MEMORY, "cannot allocate ", size, " bytes");
  }
  AskForHugePages(data, size);
  return {data, std::free};
}

std::shared_ptr<void> AllocateZeroed(size_t size) {
  if (size < kHugePage) {
    std::shared_ptr<void> memory = AllocateMemory(size);
    std::memset(memory.get(), 0, size);
    return memory;
  }
  std::shared_ptr<void> memory = MapAnonymous(size);
  AskForHugePages(memory.get(), size);
  return memory;
}

// A huge page can take milliseconds to get: the kernel may have to compact memory, or a hypervisor
// to back it. A moderate block therefore starts on small pages, which the kernel merges later.
std::shared_ptr<void> AllocateResident(size_t size, const sdk::ThreadPool& pool) {
  constexpr size_t kPiece = size_t{128} << 10;
  constexpr int kPopulateForWriting = 23;  // MADV_POPULATE_WRITE, which glibc 2.28 lacks.
  if (size < kPiece || size > 8 * kHugePage) return AllocateMemory(size);
  std::shared_ptr<void> memory = MapAnonymous(size);
  pool.For(static_cast<int64_t>((size + kPiece - 1) / kPiece), [&](int64_t piece, int64_t) {
    madvise(static_cast<char*>(memory.get()) + piece * kPiece, kPiece, kPopulateForWriting);
  });
  AskForHugePages(memory.get(), size);
  return memory;
}

Bytes CopyBytes(std::string_view source, size_t alignment) {
  const std::shared_ptr<void> memory = AllocateMemory(source.size(), alignment);
  source.copy(static_cast<char*>(memory.get()), source.size());
  return OwnedBytes(memory, source.size());
}

}  // namespace tenon::core
