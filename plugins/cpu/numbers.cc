#include "plugins/cpu/numbers.h"

#include <algorithm>
#include <cmath>

namespace tenon::cpu {
namespace {

struct Format {
  int fraction_bits;
  int bias;
  int sign;
  int largest;
  int overflow;
  int nan;  // If that is the sign alone, there is no negative zero.
};

Format FormatOf(sdk::ElementType type) {
  switch (type) {
    case TENON_FLOAT8_E4M3FN:
      return {3, 7, 0x80, 0x7E, 0x7F, 0x7F};
    case TENON_FLOAT8_E4M3FNUZ:
      return {3, 8, 0x80, 0x7F, 0x80, 0x80};
    case TENON_FLOAT8_E5M2:
      return {2, 15, 0x80, 0x7B, 0x7C, 0x7E};
    case TENON_FLOAT8_E5M2FNUZ:
      return {2, 16, 0x80, 0x7F, 0x80, 0x80};
    default:
      return {1, 1, 0x8, 0x7, 0x7, 0x8};
  }
}

}  // namespace

float DecodeSmallFloat(sdk::ElementType type, uint8_t code) {
  if (type == TENON_FLOAT8_E8M0) return code == 0xFF ? NAN : std::ldexp(1.0F, code - 127);
  const Format format = FormatOf(type);
  if (format.nan == 0x80 && code == 0x80) return NAN;
  const int bits = code & (format.sign - 1);
  const int exponent = std::max(bits >> format.fraction_bits, 1);
  float magnitude = std::ldexp(static_cast<float>(bits - ((exponent - 1) << format.fraction_bits)),
                               exponent - format.bias - format.fraction_bits);
  if (bits > format.largest)
    magnitude = bits == format.overflow && bits != format.nan ? INFINITY : NAN;
  return (code & format.sign) != 0 ? -magnitude : magnitude;
}

uint8_t EncodeSmallFloat(sdk::ElementType type, float value) {
  const Format format = FormatOf(type);
  const int sign = std::signbit(value) ? format.sign : 0;
  if (std::isnan(value)) return format.nan | sign;
  const float magnitude = std::min(std::abs(value), 0x1p20F);
  const int exponent =
      magnitude == 0 ? 1 - format.bias : std::max(std::ilogb(magnitude), 1 - format.bias);
  // The leading bit of the steps adds one to the exponent.
  const auto steps =
      static_cast<int>(std::nearbyint(std::ldexp(magnitude, format.fraction_bits - exponent)));
  const int bits = ((exponent + format.bias - 1) << format.fraction_bits) + steps;
  if (bits == 0 && format.nan == 0x80) return 0;
  return (bits > format.largest ? format.overflow : bits) | sign;
}

uint8_t EncodeExponent(float value, std::string_view rounding, bool saturates) {
  if (std::isnan(value)) return 0xFF;
  int exponent = 0;
  const double fraction =
      std::frexp(std::clamp<double>(std::abs(value), 0x1p-200, 0x1p200), &exponent);
  const bool goes_up =
      rounding == "up" ? fraction > 0.5 : rounding == "nearest" && fraction >= 0.75;
  const int code = exponent + 126 + (goes_up ? 1 : 0);
  return saturates || (code >= 0 && code < 0xFF) ? std::clamp(code, 0, 0xFE) : 0xFF;
}

}  // namespace tenon::cpu
