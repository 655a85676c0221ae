#include "tenon/sdk/device_memory.h"

#include "tenon/sdk/context.h"

namespace tenon::sdk {
namespace {

struct HeldAllocation : tenon_allocation {
  static void Release(tenon_allocation* self) noexcept {
    delete static_cast<HeldAllocation*>(self);
  }

  std::shared_ptr<void> memory;
};

struct PendingCopy : tenon_event {
  static tenon_code Finish(tenon_event* self, tenon_context* context) noexcept {
    const std::unique_ptr<PendingCopy> copy(static_cast<PendingCopy*>(self));
    return Guard(context, copy->wait);
  }

  std::function<void()> wait;
};

}  // namespace

DeviceMemory::DeviceMemory() : tenon_device_memory{TENON_DEVICE_MEMORY_SIZE, nullptr, nullptr} {
  allocate = [](tenon_device_memory* self, tenon_context* context, tenon_device memory,
                size_t byte_count, tenon_allocation** allocation) noexcept {
    return Guard(context, [&] {
      const std::shared_ptr<void> held =
          static_cast<DeviceMemory*>(self)->Allocate(memory, byte_count);
      *allocation =
          new HeldAllocation{{TENON_ALLOCATION_SIZE, held.get(), HeldAllocation::Release}, held};
    });
  };
  start_copy = [](tenon_device_memory* self, tenon_context* context, void* to,
                  tenon_device to_memory, const void* from, size_t byte_count,
                  tenon_event** event) noexcept {
    return Guard(context, [&] {
      // Allocated first, so that nothing can fail once the copy has started.
      auto copy =
          std::make_unique<PendingCopy>(PendingCopy{{TENON_EVENT_SIZE, PendingCopy::Finish}, {}});
      copy->wait = static_cast<DeviceMemory*>(self)->StartCopy(to, to_memory, from, byte_count);
      *event = copy.release();
    });
  };
}

}  // namespace tenon::sdk
