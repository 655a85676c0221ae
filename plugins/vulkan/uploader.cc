#include "plugins/vulkan/uploader.h"

#include <algorithm>

namespace tenon::vulkan {

void Uploader::Add(const void* bytes, size_t size, const Buffer& target) {
  constexpr size_t kCapacity = size_t{8} << 20;
  if (!staging_) staging_ = std::make_unique<Buffer>(device_, TENON_DEVICE_PINNED, kCapacity);
  for (size_t done = 0; done < size;) {
    if (!commands_) commands_ = std::make_unique<Commands>(device_);
    const size_t piece = std::min(size - done, kCapacity - used_);
    std::copy_n(static_cast<const std::byte*>(bytes) + done, piece, staging_->data() + used_);
    commands_->Copy(*staging_, used_, target, done, piece);
    done += piece;
    used_ += piece;
    if (used_ == kCapacity) Flush();
  }
}

void Uploader::Flush() {
  const std::unique_ptr<Commands> commands = std::move(commands_);
  used_ = 0;
  if (!commands) return;
  commands->End();
  commands->Submit();
  commands->Wait();
}

}  // namespace tenon::vulkan
