#ifndef TENON_SDK_WEIGHT_H_
#define TENON_SDK_WEIGHT_H_

#include <utility>

#include "tenon/abi/weight.h"
#include "tenon/sdk/context.h"
#include "tenon/sdk/shape.h"

namespace tenon::sdk {

// A counted reference to a constant tensor, or to none. Copying it never copies bytes.
class Weight {
 public:
  Weight() = default;
  explicit Weight(const tenon_weight* handle) : handle_(handle) {
    if (handle_ != nullptr) handle_->retain(handle_);
  }
  Weight(const Weight& other) : Weight(other.handle_) {}
  Weight(Weight&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Weight& operator=(Weight other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Weight() {
    if (handle_ != nullptr) handle_->release(handle_);
  }

  explicit operator bool() const { return handle_ != nullptr; }
  const tenon_weight* abi() const { return handle_; }

  ElementType type() const { return handle_->element_type; }
  Shape shape() const { return {handle_->dims, handle_->dims + handle_->rank}; }
  size_t byte_count() const { return handle_->byte_count; }

  tenon_digest Digest(const Context& context) const {
    tenon_digest digest{};
    CheckHost(handle_->digest(handle_, context.abi(), &digest));
    return digest;
  }

  // Valid until the current call from the host returns.
  const void* Borrow(const Context& context, size_t alignment = 1) const {
    const void* bytes = nullptr;
    CheckHost(handle_->borrow(handle_, context.abi(), alignment, &bytes));
    return bytes;
  }

  // Valid for as long as this reference lives.
  const void* Pin(const Context& context) const {
    const void* bytes = nullptr;
    CheckHost(handle_->pin(handle_, context.abi(), &bytes));
    return bytes;
  }

 private:
  const tenon_weight* handle_ = nullptr;
};

}  // namespace tenon::sdk

#endif  // TENON_SDK_WEIGHT_H_
