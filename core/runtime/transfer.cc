#include "core/runtime/transfer.h"

#include <algorithm>

namespace tenon::core {
namespace {

// The characters follow the elements, in one allocation.
Tensor CopyStrings(const Allocator& allocator, const Tensor& source) {
  const std::span strings(static_cast<const tenon_string*>(source.data),
                          sdk::ElementCount(source.shape));
  size_t size = strings.size_bytes();
  for (const tenon_string& text : strings) size += text.length;
  Tensor copy{TENON_STRING, source.shape, nullptr, nullptr, allocator.AllocateDetached(size)};
  copy.data = copy.detached.get();
  auto* element = static_cast<tenon_string*>(copy.detached.get());
  char* end = reinterpret_cast<char*>(element + strings.size());
  for (const tenon_string& text : strings) {
    *element++ = {end, text.length};
    end = std::copy_n(text.data, text.length, end);
  }
  return copy;
}

}  // namespace

Transfer::Transfer(const Allocators& allocators, const Tensor& source, const Device* device,
                   bool is_detached)
    : mover_(device != nullptr ? device : source.device),
      staged_{source.type, source.shape},
      copy_{source.type, source.shape, nullptr, device} {
  const size_t size = source.ByteCount();
  Allocator& pinned = allocators.For(mover_, TENON_DEVICE_PINNED);
  if (device == nullptr) {
    event_ = mover_->StartCopy(copy_.AllocateBlock(pinned), TENON_DEVICE_PINNED, source.data, size);
    return;
  }
  source.View().copy(static_cast<char*>(staged_.AllocateBlock(pinned)), size);
  Allocator& own = allocators.For(device, TENON_DEVICE_OWN);
  event_ = mover_->StartCopy(is_detached ? copy_.AllocateDetached(own) : copy_.AllocateBlock(own),
                             TENON_DEVICE_OWN, staged_.data, size);
}

Tensor& Transfer::Get() {
  mover_->Finish(std::move(event_));
  staged_ = {};
  return copy_;
}

Tensor DetachedCopy(const Allocators& allocators, const Tensor& source, const Device* device) {
  if (source.items) return source.Shared();
  if (source.type == TENON_STRING) return CopyStrings(allocators.host(), source);
  if (device != nullptr)
    return std::move(Transfer(allocators, source, device, /*is_detached=*/true).Get());
  Tensor copy{source.type, source.shape};
  source.View().copy(static_cast<char*>(copy.AllocateDetached(allocators.host())),
                     source.ByteCount());
  return copy;
}

Tensor Download(const Tensor& source) {
  Allocators allocators(/*limit=*/0);
  if (source.device == nullptr) return DetachedCopy(allocators, source);
  allocators.Add(source.device);
  return DetachedCopy(allocators, Transfer(allocators, source, nullptr).Get());
}

}  // namespace tenon::core
