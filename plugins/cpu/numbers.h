// The number formats that C++ has no type for.

#ifndef TENON_PLUGINS_CPU_NUMBERS_H_
#define TENON_PLUGINS_CPU_NUMBERS_H_

#include <cstdint>

#include "tenon/sdk/element_type.h"

namespace tenon::cpu {

// For floats of 8 and 4 bits. Encoding rounds to nearest, ties to even, and not for e8m0. What is
// too large becomes infinity or NaN, or the largest number if the type has neither.
float DecodeSmallFloat(sdk::ElementType type, uint8_t code);
uint8_t EncodeSmallFloat(sdk::ElementType type, float value);

// `rounding` is Cast's: up, down or nearest.
uint8_t EncodeExponent(float value, std::string_view rounding, bool saturates);

// Element `index` of packed bytes, as it is stored.
inline uint8_t CodeAt(const uint8_t* packed, int64_t bits, int64_t index) {
  return packed[index * bits / 8] >> (index * bits % 8) & ((1 << bits) - 1);
}

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_NUMBERS_H_
