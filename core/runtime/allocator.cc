#include "core/runtime/allocator.h"

#include "core/base/bytes.h"
#include "tenon/sdk/error.h"

namespace tenon::core {

Allocator::Block::~Block() {
  if (entry_.empty()) return;
  const std::scoped_lock lock(allocator_->mutex_);
  allocator_->idle_.insert(std::move(entry_));
}

Allocator::Block Allocator::Allocate(size_t size) {
  const std::scoped_lock lock(mutex_);
  auto fit = idle_.lower_bound(size);
  if (fit == idle_.end()) {
    // The new block replaces one that is too small, so there are never more than were once in use.
    for (bool is_first = true;
         !idle_.empty() && (is_first || (limit_ != 0 && total_size_ + size > limit_));
         is_first = false) {
      total_size_ -= idle_.extract(std::prev(idle_.end())).key();
    }
    RequireWithinLimit(total_size_ + size);
    fit = idle_.emplace(size, AllocateResident(size, pool_));
    total_size_ += size;
  }
  Block block;
  block.allocator_ = this;
  block.entry_ = idle_.extract(fit);
  return block;
}

std::shared_ptr<void> Allocator::AllocateDetached(size_t size) const {
  RequireWithinLimit(size);
  return AllocateMemory(size);
}

void Allocator::RequireWithinLimit(size_t size) const {
  if (limit_ != 0 && size > limit_) {
    sdk::Fail(TENON_OUT_OF_MEMORY, "the run needs ", size, " bytes, but memory_limit is ", limit_);
  }
}

Allocator& Allocators::For(tenon_device device) const {
  sdk::Require(device >= 0 && device < std::ssize(by_device_), "the session has no device ",
               device);
  return *by_device_[device];
}

}  // namespace tenon::core
