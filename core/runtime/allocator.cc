#include "core/runtime/allocator.h"

#include <algorithm>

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
    fit = idle_.emplace(size, device_ != nullptr ? device_->Allocate(memory_, size)
                                                 : AllocateResident(size, pool_));
    total_size_ += size;
  }
  Block block;
  block.allocator_ = this;
  block.entry_ = idle_.extract(fit);
  return block;
}

std::shared_ptr<void> Allocator::AllocateDetached(size_t size) const {
  RequireWithinLimit(size);
  return device_ != nullptr ? device_->Allocate(memory_, size) : AllocateMemory(size);
}

void Allocator::RequireWithinLimit(size_t size) const {
  if (limit_ != 0 && size > limit_) {
    sdk::Fail(TENON_OUT_OF_MEMORY, "the run needs ", size, " bytes, but memory_limit is ", limit_);
  }
}

void Allocators::Add(const Device* device) {
  if (device == nullptr) return;
  for (const tenon_device memory : {TENON_DEVICE_OWN, TENON_DEVICE_PINNED})
    on_devices_.try_emplace({device, memory}, limit_, device, memory);
}

bool Allocators::Has(const Device* device) const {
  return std::ranges::any_of(
      on_devices_, [&](const auto& entry) { return Device::AreSame(entry.first.first, device); });
}

Allocator& Allocators::For(const Device* device, tenon_device memory) const {
  if (memory == TENON_DEVICE_HOST) return host_;
  for (auto& [key, allocator] : on_devices_) {
    if (key.second == memory && Device::AreSame(key.first, device)) return allocator;
  }
  sdk::Fail(TENON_INVALID_ARGUMENT, "the provider has no device ", memory);
}

}  // namespace tenon::core
