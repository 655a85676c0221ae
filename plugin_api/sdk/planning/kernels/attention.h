// What attention kernels share: reading each head where it lies.
#ifndef TENON_SDK_PLANNING_KERNELS_ATTENTION_H_
#define TENON_SDK_PLANNING_KERNELS_ATTENTION_H_

#include "tenon/sdk/planning/planner.h"

namespace tenon::sdk {

// One operand: where each head's matrix starts, and how far apart its rows are.
struct HeadMatrices {
  HeadMatrices() = default;
  HeadMatrices(Planner& planner, const Tensor& tensor)
      : first(planner.Use<std::byte>(tensor)),
        heads(tensor.layout.SelectRange(0, tensor.rank() - 2)),
        row_stride(tensor.layout.strides[tensor.rank() - 2]),
        element_size(static_cast<int64_t>(ElementSize(tensor.type))) {
    heads.offset = 0;
  }

  // Null for an absent operand.
  template <class T = float>
  T* Row(const Frame& frame, int64_t head, int64_t row) const {
    return reinterpret_cast<T*>(frame[first] +
                                (heads.OffsetOf(head) + row * row_stride) * element_size);
  }

  Ref<std::byte> first;
  Layout heads;
  int64_t row_stride = 0;
  int64_t element_size = 0;
};

// It is laid out like the queries, which undoes the transposition that split the heads.
inline Tensor NewAttentionResult(Planner& planner, ElementType type, const Shape& shape,
                                 const Tensor& query) {
  const int64_t last = std::ssize(shape) - 1;
  Axes order = query.layout.Order();
  std::erase(order, last);
  order.push_back(last);
  return planner.New(type, shape, order);
}

}  // namespace tenon::sdk

#endif  // TENON_SDK_PLANNING_KERNELS_ATTENTION_H_
