#include "tests/conformance/tolerance.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <format>

#include "frontends/cli/printing.h"
#include "tests/conformance/isolation.h"

namespace tenon::conform {
namespace {

// An element may be off by own * |its value| + largest * |the tensor's largest value|.
struct Tolerance {
  double own;
  double largest;
};

Tolerance ToleranceFor(sdk::ElementType type, const Comparison& comparison) {
  const tenon_precision arithmetic = comparison.arithmetic;
  if (type == TENON_BFLOAT16 || arithmetic == TENON_PRECISION_BFLOAT16) return {3e-2, 3e-2};
  if (type == TENON_FLOAT16 || arithmetic == TENON_PRECISION_FLOAT16) return {4e-3, 4e-3};
  return {comparison.is_from_file ? 1e-3 : 1e-4, 2e-5};
}

std::string PlaceText(sdk::Dims shape, size_t index) {
  sdk::Shape place(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
    place[axis] = static_cast<int64_t>(index % shape[axis]);
  return sdk::StrCat(place, " of ", shape);
}

// Empty for a type that is not a real number. A long double holds every integer exactly.
std::vector<long double> NumbersOf(const Tensor& tensor) {
  std::vector<long double> numbers;
  cli::VisitElements(tensor.type, [&]<class T>(T element) {
    for (size_t at = 0; at < tensor.bytes.size(); at += sizeof(T)) {
      std::memcpy(&element, &tensor.bytes[at], sizeof(T));
      numbers.push_back(static_cast<std::conditional_t<std::is_integral_v<T>, T, double>>(element));
    }
  });
  return numbers;
}

// The first element that is out of tolerance, or else their count.
size_t FirstWrong(const std::vector<long double>& got, const std::vector<long double>& want,
                  const Tensor& expected, const Comparison& comparison) {
  if (sdk::Contains(sdk::kIntegers | sdk::SetOf(TENON_BOOL), expected.type)) {
    return std::ranges::mismatch(got, want).in1 - got.begin();
  }
  const size_t item_size =
      comparison.may_spread && !want.empty() ? want.size() / expected.shape[0] : 1;
  std::vector<bool> is_tainted(want.size());
  long double largest = comparison.scale;
  for (size_t i = 0; i < want.size(); ++i) {
    if (std::isfinite(want[i])) largest = std::max(largest, std::abs(want[i]));
    if (!std::isfinite(want[i]) && comparison.may_spread) is_tainted[i / item_size] = true;
  }
  const Tolerance tolerance = ToleranceFor(expected.type, comparison);
  for (size_t i = 0; i < want.size(); ++i) {
    const long double allowed = tolerance.own * std::abs(want[i]) + tolerance.largest * largest;
    const bool is_right = std::isfinite(got[i])
                              ? std::isfinite(want[i]) && std::abs(got[i] - want[i]) <= allowed
                          : is_tainted[i / item_size]
                              ? true
                              : got[i] == want[i] || (std::isnan(got[i]) && std::isnan(want[i]));
    if (!is_right) return i;
  }
  return want.size();
}

// Without a comparison, the bits must be equal.
void Compare(const Tensors& results, const Tensors& expected, const Comparison* comparison,
             std::string_view what) {
  Expect(results.size() == expected.size(), what, ": there are ", results.size(),
         " outputs, expected ", expected.size());
  for (size_t output = 0; output < results.size(); ++output) {
    const Tensor& result = results[output];
    const Tensor& wanted = expected[output];
    if (result == wanted) continue;
    const std::string subject = sdk::StrCat(what, ": output ", output);
    Expect(result.type == wanted.type && result.shape == wanted.shape, subject, " is ",
           sdk::TypeName(result.type), result.shape, ", expected ", sdk::TypeName(wanted.type),
           wanted.shape);
    const std::vector<long double> got = NumbersOf(result);
    const std::vector<long double> want = NumbersOf(wanted);
    const size_t byte =
        std::ranges::mismatch(result.bytes, wanted.bytes).in1 - result.bytes.begin();
    Expect(!want.empty(), subject, " differs at byte ", byte);
    const size_t wrong = comparison != nullptr ? FirstWrong(got, want, wanted, *comparison)
                                               : byte / sdk::ElementSize(wanted.type);
    if (wrong == want.size()) continue;
    const auto plain = [](long double number) {
      return std::isnan(number) ? std::abs(number) : number;
    };
    Conclude(Status::kFailed,
             std::format("{} is {:.9g} at {}, expected {:.9g}", subject, plain(got[wrong]),
                         PlaceText(wanted.shape, wrong), plain(want[wrong])));
  }
}

}  // namespace

void ExpectClose(const Tensors& results, const Tensors& expected, const Comparison& comparison,
                 std::string_view what) {
  Compare(results, expected, &comparison, what);
}

void ExpectIdentical(const Tensors& results, const Tensors& expected, std::string_view what) {
  Compare(results, expected, nullptr, what);
}

}  // namespace tenon::conform
