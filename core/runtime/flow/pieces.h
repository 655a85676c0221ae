// Making, cutting and joining tensors on the host.

#ifndef TENON_CORE_RUNTIME_FLOW_PIECES_H_
#define TENON_CORE_RUNTIME_FLOW_PIECES_H_

#include "core/runtime/transfer.h"

namespace tenon::core {

Tensor ScalarOf(const Allocators& allocators, sdk::ElementType type, int64_t value);

// The elements of an int32, int64 or bool tensor.
std::vector<int64_t> IntsOf(const Tensor& tensor);
int64_t IntOf(const Tensor& tensor);

// The positions [start, start + count) of an axis, which is dropped unless it is `kept`.
Tensor Cut(const Allocators& allocators, const Tensor& whole, int64_t axis, int64_t start,
           int64_t count, bool is_kept);

// There must be some parts.
Tensor Join(const Allocators& allocators, const Items& parts, int64_t axis, bool is_new_axis);

inline std::shared_ptr<const Tensor> ItemOf(Tensor owned) {
  return std::make_shared<const Tensor>(std::move(owned));
}

}  // namespace tenon::core

#endif  // TENON_CORE_RUNTIME_FLOW_PIECES_H_
