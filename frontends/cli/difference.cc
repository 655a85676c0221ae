#include "frontends/cli/difference.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "frontends/cli/printing.h"

namespace tenon::cli {
namespace {

constexpr double kTolerance = 1e-4;
constexpr double kMinCosine = 0.999;
constexpr double kMaxStretch = 0.05;

template <class T>
std::optional<std::string> Compare(const T* result, const T* reference, size_t count,
                                   bool is_coarse) {
  using Wide = std::conditional_t<std::is_integral_v<T> || sizeof(T) == 8, T, float>;
  const auto at = [&](size_t i) {
    return std::format("element {} is {}, but cpu gives {}", i, static_cast<Wide>(result[i]),
                       static_cast<Wide>(reference[i]));
  };
  if constexpr (std::is_integral_v<T>) {
    const size_t first = std::mismatch(result, result + count, reference).first - result;
    return first == count ? std::nullopt : std::optional(at(first));
  } else {
    double largest = 0;
    double error = 0;
    size_t worst = 0;
    long double product = 0;
    long double result_squares = 0;
    long double reference_squares = 0;
    for (size_t i = 0; i < count; ++i) {
      const auto got = static_cast<double>(result[i]);
      const auto want = static_cast<double>(reference[i]);
      if (!std::isfinite(got) || !std::isfinite(want)) {
        if (got != want && !(std::isnan(got) && std::isnan(want))) return at(i);
        continue;
      }
      largest = std::max(largest, std::abs(want));
      if (std::abs(got - want) > error) {
        error = std::abs(got - want);
        worst = i;
      }
      product += static_cast<long double>(got) * want;
      result_squares += static_cast<long double>(got) * got;
      reference_squares += static_cast<long double>(want) * want;
    }
    if (error <= kTolerance * largest) return std::nullopt;
    // A cosine alone would pass a result that is scaled.
    const bool is_as_long =
        std::abs(std::sqrt(result_squares / reference_squares) - 1) < kMaxStretch;
    const bool is_aligned = product >= kMinCosine * std::sqrt(result_squares * reference_squares);
    if (is_coarse && is_as_long && is_aligned) return std::nullopt;
    return std::format("{}, an error of {:.1e} of the largest value", at(worst), error / largest);
  }
}

}  // namespace

std::optional<std::string> Difference(const Output& result, const Output& reference,
                                      tenon_precision precision) {
  if (result.type() != reference.type() || !std::ranges::equal(result.shape(), reference.shape())) {
    return std::format("it is {}, but cpu gives {}", TypeText(result.type(), result.shape()),
                       TypeText(reference.type(), reference.shape()));
  }
  std::optional<std::string> difference;
  const bool is_number = VisitElements(result.type(), [&]<class T>(T) {
    difference =
        Compare(static_cast<const T*>(result.data()), static_cast<const T*>(reference.data()),
                result.count(), sizeof(T) == 2 || precision != TENON_PRECISION_MODEL);
  });
  if (!is_number && !std::ranges::equal(result.bytes(), reference.bytes()))
    return "its bytes differ from cpu's";
  return difference;
}

}  // namespace tenon::cli
