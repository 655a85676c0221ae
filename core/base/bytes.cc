#include "core/base/bytes.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "tenon/sdk/error.h"

namespace tenon::core {

std::shared_ptr<void> AllocateMemory(size_t size, size_t alignment) {
  constexpr size_t kHugePage = size_t{2} << 20;
  const bool is_large = size >= kHugePage;
  void* data = nullptr;
  if (posix_memalign(&data, is_large ? kHugePage : std::max(alignment, kAlignment),
                     std::max<size_t>(size, 1)) != 0) {
    sdk::Fail(TENON_OUT_OF_MEMORY, "cannot allocate ", size, " bytes");
  }
  if (is_large) madvise(data, size / kHugePage * kHugePage, MADV_HUGEPAGE);
  return {data, std::free};
}

Bytes CopyBytes(std::string_view source, size_t alignment) {
  const std::shared_ptr<void> memory = AllocateMemory(source.size(), alignment);
  source.copy(static_cast<char*>(memory.get()), source.size());
  return OwnedBytes(memory, source.size());
}

}  // namespace tenon::core
