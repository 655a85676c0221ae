// Conversions among all element types.

#include <charconv>
#include <format>

#include "plugins/cpu/eager.h"
#include "plugins/cpu/numbers.h"
#include "tenon/sdk/half.h"
#include "tenon/sdk/planning/kernels/elementwise.h"

namespace tenon::cpu {
namespace {

constexpr sdk::TypeSet kCastTypes =
    kWholeByteTypes & ~sdk::SetOf(TENON_COMPLEX64, TENON_COMPLEX128);

bool IsPacked(sdk::ElementType type) { return sdk::ElementSize(type) == 0; }
bool IsSmallFloat(sdk::ElementType type) {
  return sdk::Contains(sdk::kFloat8s, type) || type == TENON_FLOAT4_E2M1;
}

// One byte for each element, with the sign of an integer extended.
Tensor Unpack(Planner& planner, const Tensor& x) {
  const bool is_signed = sdk::WideType(x.type) == TENON_INT8;
  Tensor y = planner.New(is_signed ? TENON_INT8 : TENON_UINT8, x.shape());
  const int bits = sdk::ElementBits(x.type);
  planner.AddStep([bits, sign = is_signed ? 1 << (bits - 1) : 0, count = x.count(),
                   from = planner.Use<const uint8_t>(x),
                   to = planner.Use<uint8_t>(y)](const Frame& frame) {
    frame.pool.ForRanges(count, 0,
                         [&, packed = frame[from], bytes = frame[to]](int64_t begin, int64_t end) {
                           for (int64_t i = begin; i < end; ++i)
                             bytes[i] = (CodeAt(packed, bits, i) ^ sign) - sign;
                         });
  });
  return y;
}

// Keeps the low bits of each byte.
Tensor PackBits(Planner& planner, const Tensor& bytes, sdk::ElementType type) {
  Tensor y = planner.New(type, bytes.shape());
  planner.AddStep([bits = sdk::ElementBits(type), count = y.count(),
                   from = planner.Use<const uint8_t>(planner.Dense(bytes)),
                   to = planner.Use<uint8_t>(y)](const Frame& frame) {
    uint8_t* const packed = frame[to];
    std::fill_n(packed, sdk::DivideUp(count * bits, 8), 0);
    for (int64_t i = 0; i < count; ++i)
      packed[i * bits / 8] |= (frame[from][i] & ((1 << bits) - 1)) << (i * bits % 8);
  });
  return y;
}

Tensor Widened(Planner& planner, const Tensor& x) {
  const sdk::ElementType type = x.type;
  if (type == TENON_FLOAT16) {
    return sdk::Map(
        planner, x, TENON_FLOAT32,
        [loop = planner.simd().math.from_half](const void* from, void* to, int64_t count) {
          loop(static_cast<const uint16_t*>(from), static_cast<float*>(to), count);
        });
  }
  if (type == TENON_BFLOAT16) {
    return sdk::Map(planner, x, TENON_FLOAT32, sdk::EachElement<uint16_t>([](uint16_t bits) {
                      return sdk::FromBfloat16(bits);
                    }));
  }
  if (!IsSmallFloat(type)) return Unpack(planner, x);
  std::array<float, 256> table;
  for (size_t code = 0; code < table.size(); ++code) table[code] = DecodeSmallFloat(type, code);
  return sdk::Map(planner, IsPacked(type) ? Unpack(planner, x) : x, TENON_FLOAT32,
                  sdk::EachElement<uint8_t>([table](uint8_t code) { return table[code]; }));
}

Tensor Narrowed(Planner& planner, const Tensor& x, sdk::ElementType type) {
  if (IsPacked(type) && !IsSmallFloat(type))
    return PackBits(planner, planner.Cast(planner.Cast(x, TENON_INT32), TENON_UINT8), type);
  const Tensor floats = planner.Cast(x, TENON_FLOAT32);
  if (type == TENON_FLOAT16) {
    return sdk::Map(
        planner, floats, type,
        [loop = planner.simd().math.to_half](const void* from, void* to, int64_t count) {
          loop(static_cast<const float*>(from), static_cast<uint16_t*>(to), count);
        });
  }
  if (type == TENON_BFLOAT16) {
    return sdk::Map(planner, floats, type,
                    sdk::EachElement<float>([](float value) { return sdk::ToBfloat16(value); }));
  }
  const Tensor codes = sdk::Map(
      planner, floats, IsPacked(type) ? TENON_UINT8 : type,
      sdk::EachElement<float>([type](float value) { return EncodeSmallFloat(type, value); }));
  return IsPacked(type) ? PackBits(planner, codes, type) : codes;
}

// As a long double, which holds every 64-bit integer.
long double ParseNumber(std::string_view text) {
  const std::string_view digits = text.substr(std::min(text.find_first_not_of(" +"), text.size()));
  long double number = 0;
  sdk::Require(std::from_chars(digits.begin(), digits.end(), number).ec == std::errc(), "'", text,
               "' is not a number");
  return number;
}

Tensor FromText(Planner& planner, const Tensor& x, sdk::ElementType type) {
  const sdk::ElementType parsed = sdk::Contains(kNumbers, type) ? type : TENON_FLOAT64;
  return sdk::Map(planner, x, parsed, sdk::VisitNumber(parsed, []<class T>(T) {
                    return sdk::EachElement<tenon_string>([](tenon_string text) {
                      return sdk::Convert<T>(ParseNumber({text.data, text.length}));
                    });
                  }));
}

void ToText(const Eager& op) {
  std::vector<std::string> texts(op[0].count());
  sdk::VisitNumber(op[0].type, [&]<class T>(T) {
    std::transform(op[0].As<T>(), op[0].As<T>() + texts.size(), texts.begin(),
                   [](T x) -> std::string {
                     return std::isnan(x)   ? "NaN"
                            : std::isinf(x) ? (x > 0 ? "INF" : "-INF")
                                            : std::format("{}", +x);
                   });
  });
  op.ReturnStrings(0, op[0].shape, texts);
}

void PlanCast(Planner& planner, const sdk::Node& node) {
  const sdk::ElementType type = planner.TypeInModel(node.outputs[0]);
  const bool saturates = node.Int("saturate", 1) != 0;
  Tensor x = planner.Raw(node.inputs[0]);
  // A half that is stored as a float gets its rounding here, as it would in memory.
  x = planner.Cast(
      x, sdk::ElementBits(planner.TypeInModel(node.inputs[0])) == 16 && type != TENON_FLOAT32
             ? planner.TypeInModel(node.inputs[0])
             : x.type);
  if (x.type == type) return planner.Set(node.outputs[0], x);
  if (type == TENON_STRING) return PlanEager(planner, node, ToText);
  if (x.type == TENON_STRING) x = FromText(planner, x, type);
  if (type == TENON_FLOAT8_E8M0) {
    const auto encode = [saturates, rounding = node.String("round_mode", "up")](float value) {
      return EncodeExponent(value, rounding, saturates);
    };
    x = sdk::Map(planner, planner.Cast(x, TENON_FLOAT32), type, sdk::EachElement<float>(encode));
  } else if (sdk::Contains(sdk::kFloat8s, type) && saturates) {
    x = planner.Activate({sdk::Unary::kClamp, sdk::RangeOf(type).first, sdk::RangeOf(type).second},
                         planner.Cast(x, TENON_FLOAT32));
  }
  planner.Set(node.outputs[0], planner.Cast(x, type));
}

std::string CastObjection(const sdk::Node& node) {
  const auto to = static_cast<sdk::ElementType>(node.Int("to", TENON_UNDEFINED));
  return sdk::Contains(kCastTypes, sdk::WideType(to))
             ? ""
             : sdk::StrCat("no cast to ", sdk::TypeName(to));
}

void PlanBitCast(Planner& planner, const sdk::Node& node) {
  const sdk::ElementType from = planner.TypeInModel(node.inputs[0]);
  const sdk::ElementType to = planner.TypeInModel(node.outputs[0]);
  const Tensor x = planner.Cast(planner.Raw(node.inputs[0]), from);
  if (IsPacked(to)) return planner.Set(node.outputs[0], PackBits(planner, Unpack(planner, x), to));
  // A copy, since a buffer has one type.
  const Tensor y = planner.New(to, x.shape());
  planner.Copy(x, y);
  planner.Set(node.outputs[0], y);
}

const KernelFamily kFamily{{"BitCast", kWholeByteTypes, PlanBitCast},
                           {"Cast", kCastTypes, PlanCast, 1, CastObjection}};

}  // namespace

Tensor Planner::Cast(const Tensor& x, sdk::ElementType type) {
  const auto is_plain = [](sdk::ElementType each) {
    return sdk::Contains(kNumbers | sdk::kBool, each);
  };
  if (x.type == type) return x;
  if (!is_plain(x.type)) return Cast(Widened(*this, x), type);
  if (x.type == TENON_FLOAT32 && type == TENON_INT64) {
    return sdk::Map(*this, x, type,
                    [loop = simd().math.to_int64](const void* from, void* to, int64_t count) {
                      loop(static_cast<const float*>(from), static_cast<int64_t*>(to), count);
                    });
  }
  return is_plain(type) || (type == TENON_FLOAT16 && x.type == TENON_FLOAT64)
             ? sdk::Planner::Cast(x, type)
             : Narrowed(*this, x, type);
}

}  // namespace tenon::cpu
