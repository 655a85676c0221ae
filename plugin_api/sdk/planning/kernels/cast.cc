#include "tenon/sdk/half.h"
#include "tenon/sdk/planning/kernel.h"
#include "tenon/sdk/planning/kernels/elementwise.h"

namespace tenon::sdk {
namespace {

constexpr TypeSet kCastTypes = kNumbers | SetOf(TENON_BOOL, TENON_FLOAT16);

MapLoop CastLoop(ElementType from, ElementType to) {
  if (from == TENON_FLOAT16) return EachElement<uint16_t>([](uint16_t x) { return FromHalf(x); });
  if (to == TENON_FLOAT16) {
    const auto narrow = [](auto x) { return ToHalf(x); };
    return from == TENON_FLOAT32 ? EachElement<float>(narrow) : EachElement<double>(narrow);
  }
  return VisitNumber(from, [&]<class From>(From) {
    if (to == TENON_BOOL) return EachElement<From>([](From x) -> uint8_t { return x != 0; });
    return VisitNumber(to, [&]<class To>(To) {
      if (from == TENON_BOOL) {
        return EachElement<uint8_t>([](uint8_t x) { return static_cast<To>(x != 0); });
      }
      return EachElement<From>([](From x) { return Convert<To>(x); });
    });
  });
}

void PlanCast(Planner& planner, const Node& node) {
  const ValueId output = node.outputs[0];
  planner.Set(output, planner.Cast(planner.Input(node, 0), planner.Info(output).type));
}

std::string CastObjection(const Node& node) {
  const auto to = static_cast<ElementType>(node.Int("to", TENON_UNDEFINED));
  return Contains(kCastTypes, to) ? "" : StrCat("no cast to ", TypeName(to));
}

const PortableKernels kCastKernels{{"Cast", kCastTypes, PlanCast, 1, CastObjection}};

}  // namespace

Tensor Planner::Cast(const Tensor& x, ElementType type) {
  if (x.type == type) return x;
  // Halves meet the other types by way of a wider float, which loses nothing.
  if (x.type == TENON_FLOAT16 && type != TENON_FLOAT32) {
    return Cast(Cast(x, TENON_FLOAT32), type);
  }
  if (type == TENON_FLOAT16 && x.type != TENON_FLOAT32 && x.type != TENON_FLOAT64) {
    return Cast(Cast(x, TENON_FLOAT64), type);
  }
  return Map(*this, x, type, CastLoop(x.type, type));
}

}  // namespace tenon::sdk
