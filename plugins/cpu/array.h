#ifndef TENON_PLUGINS_CPU_ARRAY_H_
#define TENON_PLUGINS_CPU_ARRAY_H_

#include <string_view>
#include <vector>

#include "tenon/sdk/shape.h"

namespace tenon::cpu {

// A view of a dense tensor whose elements are there.
struct Array {
  size_t rank() const { return shape.size(); }
  int64_t count() const { return sdk::ElementCount(shape); }
  // The product of the sizes of the axes [first, last).
  int64_t CountOf(size_t first, size_t last) const {
    return sdk::ElementCount(sdk::Dims(shape).subspan(first, last - first));
  }
  // Throws unless it has this shape, in which a negative size stands for any.
  const Array& Shaped(const sdk::Shape& expected) const;

  template <class T>
  const T* As() const {
    return static_cast<const T*>(data);
  }

  // Converted copies. They throw for strings.
  std::vector<double> Doubles() const;
  std::vector<float> Floats() const;
  std::vector<int64_t> Ints() const;
  // The only element.
  double Double() const;
  int64_t Int() const;

  // An element's bytes, or a string's characters.
  std::string_view Element(int64_t index) const;

  sdk::ElementType type = TENON_UNDEFINED;
  sdk::Shape shape;
  const void* data = nullptr;
};

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_ARRAY_H_
