#include "core/store/shared_bytes.h"

namespace tenon::core {

Bytes SharedBytes::GetOrMake(const std::string& key, const std::function<Bytes()>& make) {
  std::unique_lock lock(mutex_);
  if (slots_.size() >= sweep_at_) {
    std::erase_if(slots_, [](const auto& entry) {
      return !entry.second.is_being_made && entry.second.owner.expired();
    });
    sweep_at_ = 2 * slots_.size() + 64;
  }
  made_.wait(lock, [&] { return !slots_[key].is_being_made; });
  Slot& slot = slots_[key];
  if (std::shared_ptr<const void> owner = slot.owner.lock()) return {std::move(owner), slot.view};

  slot.is_being_made = true;
  lock.unlock();
  const auto finish = [&](const Bytes& bytes) {
    lock.lock();
    slot = {bytes.owner, bytes.view};
    made_.notify_all();
  };
  try {
    Bytes bytes = make();
    finish(bytes);
    return bytes;
  } catch (...) {
    finish({});
    throw;
  }
}

}  // namespace tenon::core
