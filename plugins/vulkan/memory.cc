#include "plugins/vulkan/memory.h"

#include "plugins/vulkan/commands.h"

namespace tenon::vulkan {

std::shared_ptr<void> Memory::Allocate(tenon_device memory, size_t byte_count) {
  auto buffer = std::make_unique<Buffer>(device_, memory, byte_count);
  void* const data = buffer->data();
  {
    const std::scoped_lock lock(mutex_);
    buffers_[{memory, data}] = std::move(buffer);
  }
  return {data, [this, memory, owner = owner_()](void* freed) {
            const std::scoped_lock lock(mutex_);
            buffers_.erase({memory, freed});
          }};
}

const Buffer& Memory::Find(tenon_device memory, const void* data) {
  const std::scoped_lock lock(mutex_);
  const auto found = buffers_.find({memory, data});
  sdk::Require(found != buffers_.end(), "the host passes memory that this device did not allocate");
  return *found->second;
}

std::function<void()> Memory::StartCopy(void* to, tenon_device to_memory, const void* from,
                                        size_t byte_count) {
  const tenon_device from_memory =
      to_memory == TENON_DEVICE_OWN ? TENON_DEVICE_PINNED : TENON_DEVICE_OWN;
  const auto commands = std::make_shared<const Commands>(device_);
  std::function<void()> wait = [commands] { commands->Wait(); };
  commands->Copy(Find(from_memory, from), 0, Find(to_memory, to), 0, byte_count);
  commands->End();
  commands->Submit();
  return wait;
}

}  // namespace tenon::vulkan
