#ifndef TENON_SDK_ELEMENT_TYPE_H_
#define TENON_SDK_ELEMENT_TYPE_H_

#include <cstdint>
#include <string_view>

#include <utility>

#include "tenon/abi/tensor.h"
#include "tenon/sdk/error.h"

namespace tenon::sdk {

using ElementType = tenon_element_type;

// NumPy's name, such as "float32".
const char* TypeName(ElementType type);

// 0 for a type that is undefined or unknown.
int ElementBits(ElementType type);

inline size_t ElementSize(ElementType type) { return ElementBits(type) / 8; }

// What holds every value of a type that C++ has none for: float32 for 16-bit and 4-bit floats, and
// bytes for packed integers. Any other type is its own.
constexpr ElementType WideType(ElementType type) {
  if (type == TENON_FLOAT16 || type == TENON_BFLOAT16 || type == TENON_FLOAT4_E2M1)
    return TENON_FLOAT32;
  if (type == TENON_INT4 || type == TENON_INT2) return TENON_INT8;
  return type == TENON_UINT4 || type == TENON_UINT2 ? TENON_UINT8 : type;
}

// The lowest and the highest finite value of a type of up to 16 bits that numbers are quantised to.
std::pair<float, float> RangeOf(ElementType type);

// A bit mask of element types.
using TypeSet = uint64_t;

template <class... Types>
constexpr TypeSet SetOf(Types... types) {
  return ((TypeSet{1} << types) | ...);
}

constexpr bool Contains(TypeSet set, ElementType type) {
  return type >= 0 && type < 64 && ((set >> type) & 1) != 0;
}

inline constexpr TypeSet kIntegers = SetOf(TENON_INT8, TENON_INT16, TENON_INT32, TENON_INT64,
                                           TENON_UINT8, TENON_UINT16, TENON_UINT32, TENON_UINT64);
// The numbers that C++ has types for.
inline constexpr TypeSet kNumbers = kIntegers | SetOf(TENON_FLOAT32, TENON_FLOAT64);
inline constexpr TypeSet kReals = SetOf(TENON_FLOAT32, TENON_FLOAT64);
inline constexpr TypeSet kFloat8s =
    SetOf(TENON_FLOAT8_E4M3FN, TENON_FLOAT8_E4M3FNUZ, TENON_FLOAT8_E5M2, TENON_FLOAT8_E5M2FNUZ,
          TENON_FLOAT8_E8M0);
// Types that can be moved as plain, whole bytes. For a string, those only point to its characters.
inline constexpr TypeSet kWholeByteTypes = kNumbers | kFloat8s |
                                           SetOf(TENON_BOOL, TENON_FLOAT16, TENON_BFLOAT16,
                                                 TENON_COMPLEX64, TENON_COMPLEX128, TENON_STRING);

// Calls `visit(T{})` with the C++ type of one of kNumbers. A bool is a uint8_t, because a model's
// bytes need not be 0 or 1.
template <class Visitor>
auto VisitNumber(ElementType type, const Visitor& visit) {
  switch (type) {
    case TENON_FLOAT32:
      return visit(float{});
    case TENON_FLOAT64:
      return visit(double{});
    case TENON_INT8:
      return visit(int8_t{});
    case TENON_INT16:
      return visit(int16_t{});
    case TENON_INT32:
      return visit(int32_t{});
    case TENON_INT64:
      return visit(int64_t{});
    case TENON_BOOL:
    case TENON_UINT8:
      return visit(uint8_t{});
    case TENON_UINT16:
      return visit(uint16_t{});
    case TENON_UINT32:
      return visit(uint32_t{});
    case TENON_UINT64:
      return visit(uint64_t{});
    default:
      Fail(TENON_UNSUPPORTED, TypeName(type), " is not supported here");
  }
}

}  // namespace tenon::sdk

#endif  // TENON_SDK_ELEMENT_TYPE_H_
