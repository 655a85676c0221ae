#ifndef TENON_SDK_TENSOR_INFO_H_
#define TENON_SDK_TENSOR_INFO_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "tenon/sdk/shape.h"

namespace tenon::sdk {

// What is known of a value once the shapes of a run's inputs are.
struct TensorInfo {
  ElementType type = TENON_UNDEFINED;
  Shape shape;
  // Known for small constants, and for values that decide a shape.
  std::optional<std::vector<std::byte>> contents;

  size_t rank() const { return shape.size(); }
  int64_t count() const { return ElementCount(shape); }

  // The contents, which must be known, converted.
  std::vector<int64_t> Ints() const;
  std::vector<double> Doubles() const;

  void SetBytes(const void* bytes);
  void SetInts(std::span<const int64_t> values);
};

}  // namespace tenon::sdk

#endif  // TENON_SDK_TENSOR_INFO_H_
