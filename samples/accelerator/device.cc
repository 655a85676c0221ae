#include "device.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <span>

#include "silicon.h"

namespace simulated {

namespace sdk = tenon::sdk;

const Chip* AttachedChip() {
  const char* const name = std::getenv("SIMULATED_DEVICE");
  const auto* const chip =
      name != nullptr ? std::ranges::find(kChips, name, &Chip::name) : kChips.begin();
  return chip != kChips.end() ? chip : nullptr;
}

Device::Device(const Chip& chip) : chip_(chip), engine_(std::bind_front(&Device::Serve, this)) {}

void Device::Serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (has_work_.wait(lock, stop, [&] { return !queue_.empty(); })) {
    std::packaged_task<void()> work = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    work();
    lock.lock();
  }
}

std::function<void()> Device::Enqueue(std::function<void()> work) {
  const std::scoped_lock lock(mutex_);
  has_work_.notify_one();
  return [done = queue_.emplace_back(std::move(work)).get_future().share()] { done.get(); };
}

std::shared_ptr<void> Device::Allocate(tenon_device memory, size_t byte_count) {
  constexpr std::align_val_t kPinnedAlignment{64};
  if (memory == TENON_DEVICE_PINNED) {
    return {operator new(byte_count, kPinnedAlignment),
            [self = shared_from_this()](void* data) { operator delete(data, kPinnedAlignment); }};
  }
  std::vector<std::byte> bytes(byte_count);
  std::unique_lock lock(mutex_);
  // No process has memory up there, so a host that reads it crashes.
  const uintptr_t address = uintptr_t{1} << 63 | ++allocation_count_ * chip_.alignment;
  memory_[address] = std::move(bytes);
  lock.unlock();
  return {std::bit_cast<void*>(address), [self = shared_from_this(), address](void* /*data*/) {
            const std::scoped_lock freeing(self->mutex_);
            self->memory_.erase(address);
          }};
}

std::byte* Device::Find(const void* address, int64_t offset) {
  const std::scoped_lock lock(mutex_);
  const auto found = memory_.find(std::bit_cast<uintptr_t>(address));
  if (found == memory_.end() || offset % chip_.alignment != 0) {
    sdk::Fail(TENON_FAILED, "the device faults: an address is not its own, or not a multiple of ",
              chip_.alignment);
  }
  return found->second.data() + offset;
}

std::function<void()> Device::StartCopy(void* to, tenon_device to_memory, const void* from,
                                        size_t byte_count) {
  return Enqueue([=, this] {
    const bool uploads = to_memory == TENON_DEVICE_OWN;
    std::copy_n(uploads ? static_cast<const std::byte*>(from) : Find(from, 0), byte_count,
                uploads ? Find(to, 0) : static_cast<std::byte*>(to));
  });
}

std::function<void()> Device::Start(std::vector<const void*> buffers) {
  return Enqueue([this, buffers = std::move(buffers)] {
    const auto* header = reinterpret_cast<const Header*>(Find(buffers[kProgramBuffer], 0));
    for (const Instruction& instruction :
         std::span(reinterpret_cast<const Instruction*>(header + 1), header->instruction_count)) {
      Execute(instruction, [&](const Operand& operand) {
        return Find(buffers.at(operand.buffer), operand.offset);
      });
    }
  });
}

}  // namespace simulated
