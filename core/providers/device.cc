#include "core/providers/device.h"

#include <algorithm>

#include "core/base/fork.h"

namespace tenon::core {
namespace {

// For a run that has failed already, and has its error.
void Abandon(tenon_event* event) {
  const Monitor monitor;
  Context context(monitor);
  event->finish(event, &context);
}

}  // namespace

Device::Device(const Plugin& plugin, const tenon_device_memory* abi, bool survives_fork)
    : name_(plugin.name),
      library_(plugin.library),
      abi_(const_cast<tenon_device_memory*>(abi)),
      survives_fork_(survives_fork),
      fork_count_(ForkCount()) {}

bool Device::IsCallable() const { return survives_fork_ || fork_count_ == ForkCount(); }

void Device::RequireCallable() const {
  if (IsCallable()) return;
  sdk::Fail(TENON_UNSUPPORTED, "the provider '", name_,
            "' does not survive fork; create the session in the child process");
}

std::shared_ptr<void> Device::Allocate(tenon_device memory, size_t byte_count) const {
  RequireCallable();
  const Monitor monitor;
  Context context(monitor);
  tenon_allocation* allocation = nullptr;
  context.Check(
      abi_->allocate(abi_, &context, memory, std::max<size_t>(byte_count, 1), &allocation), name_);
  return {allocation->data, [self = shared_from_this(), allocation](void* /*data*/) {
            if (self->IsCallable()) return allocation->release(allocation);
            self->library_.NeverUnload();
          }};
}

Event Device::StartCopy(void* to, tenon_device to_memory, const void* from,
                        size_t byte_count) const {
  RequireCallable();
  const Monitor monitor;
  Context context(monitor);
  tenon_event* event = nullptr;
  if (byte_count != 0)
    context.Check(abi_->start_copy(abi_, &context, to, to_memory, from, byte_count, &event), name_);
  return {event, Abandon};
}

void Device::Finish(Event event) const {
  if (!event) return;
  const Monitor monitor;
  Context context(monitor);
  tenon_event* const pending = event.release();
  context.Check(pending->finish(pending, &context), name_);
}

}  // namespace tenon::core
