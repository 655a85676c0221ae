#ifndef TENON_TESTS_CONFORMANCE_TENSOR_H_
#define TENON_TESTS_CONFORMANCE_TENSOR_H_

#include <string>
#include <vector>

#include "tenon/sdk/shape.h"

namespace tenon::conform {

struct Tensor {
  bool operator==(const Tensor&) const = default;

  sdk::ElementType type = TENON_UNDEFINED;
  sdk::Shape shape;
  std::string bytes;
};

// The inputs, or the outputs, of one run.
using Tensors = std::vector<Tensor>;

}  // namespace tenon::conform

#endif  // TENON_TESTS_CONFORMANCE_TENSOR_H_
