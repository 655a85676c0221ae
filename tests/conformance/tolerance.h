// The suite's tolerances. No plugin and no case can change them.
#ifndef TENON_TESTS_CONFORMANCE_TOLERANCE_H_
#define TENON_TESTS_CONFORMANCE_TOLERANCE_H_

#include "tenon/abi/host.h"
#include "tests/conformance/tensor.h"

namespace tenon::conform {

struct Comparison {
  tenon_precision arithmetic = TENON_PRECISION_MODEL;
  // The size of the operands, if it is known: results that cancel are no more exact than that.
  double scale = 0;
  // Whether a value that is not finite may spread within its batch item, as in fast convolutions.
  bool may_spread = false;
  // ONNX's files are only as exact as its own runner asks: some hold four digits.
  bool is_from_file = false;
};

// Both conclude with a failure that starts with `what`.
void ExpectClose(const Tensors& results, const Tensors& expected, const Comparison& comparison,
                 std::string_view what);
void ExpectIdentical(const Tensors& results, const Tensors& expected, std::string_view what);

}  // namespace tenon::conform

#endif  // TENON_TESTS_CONFORMANCE_TOLERANCE_H_
