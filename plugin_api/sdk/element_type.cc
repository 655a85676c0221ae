#include "tenon/sdk/element_type.h"

#include <array>

namespace tenon::sdk {
namespace {

struct Description {
  const char* name;
  int bits;
};

// Indexed by the type's number.
constexpr auto kTypes = std::to_array<Description>({
    {"undefined", 0},
    {"float32", 32},
    {"uint8", 8},
    {"int8", 8},
    {"uint16", 16},
    {"int16", 16},
    {"int32", 32},
    {"int64", 64},
    {"string", 8 * sizeof(tenon_string)},
    {"bool", 8},
    {"float16", 16},
    {"float64", 64},
    {"uint32", 32},
    {"uint64", 64},
    {"complex64", 64},
    {"complex128", 128},
    {"bfloat16", 16},
    {"float8_e4m3fn", 8},
    {"float8_e4m3fnuz", 8},
    {"float8_e5m2", 8},
    {"float8_e5m2fnuz", 8},
    {"uint4", 4},
    {"int4", 4},
    {"float4_e2m1fn", 4},
    {"float8_e8m0fnu", 8},
    {"uint2", 2},
    {"int2", 2},
});

const Description& Describe(ElementType type) {
  return kTypes[type > 0 && type < std::ssize(kTypes) ? type : TENON_UNDEFINED];
}

}  // namespace

const char* TypeName(ElementType type) { return Describe(type).name; }

int ElementBits(ElementType type) { return Describe(type).bits; }

std::pair<float, float> RangeOf(ElementType type) {
  for (const auto& [known, highest] : {std::pair<ElementType, float>{TENON_FLOAT8_E4M3FN, 448},
                                       {TENON_FLOAT8_E4M3FNUZ, 240},
                                       {TENON_FLOAT8_E5M2, 57344},
                                       {TENON_FLOAT8_E5M2FNUZ, 57344},
                                       {TENON_FLOAT4_E2M1, 6}}) {
    if (type == known) return {-highest, highest};
  }
  Require(Contains(kIntegers, WideType(type)) && ElementBits(type) <= 16,
          "nothing is quantised to ", TypeName(type));
  const auto count = static_cast<float>(1 << ElementBits(type));
  const float lowest = WideType(type) == TENON_INT8 || type == TENON_INT16 ? -count / 2 : 0;
  return {lowest, lowest + count - 1};
}

}  // namespace tenon::sdk
