#include "hwy/base.h"
#include "plugins/cpu/kernel.h"
#include "plugins/cpu/ops/elementwise.h"

namespace tenon::cpu {
namespace {

constexpr sdk::TypeSet kCastTypes = sdk::kNumbers | sdk::SetOf(TENON_BOOL, TENON_FLOAT16);

MapLoop CastLoop(sdk::ElementType from, sdk::ElementType to) {
  using Half = hwy::float16_t;
  if (from == TENON_FLOAT16) return EachElement<Half>([](Half x) { return hwy::F32FromF16(x); });
  if (to == TENON_FLOAT16) {
    return from == TENON_FLOAT32 ? EachElement<float>([](float x) { return hwy::F16FromF32(x); })
                                 : EachElement<double>([](double x) { return hwy::F16FromF64(x); });
  }
  return sdk::VisitNumber(from, [&]<class From>(From) {
    if (to == TENON_BOOL) return EachElement<From>([](From x) -> uint8_t { return x != 0; });
    return sdk::VisitNumber(to, [&]<class To>(To) {
      if (from == TENON_BOOL) {
        return EachElement<uint8_t>([](uint8_t x) { return static_cast<To>(x != 0); });
      }
      return EachElement<From>([](From x) { return sdk::Convert<To>(x); });
    });
  });
}

void PlanCast(Planner& planner, const sdk::Node& node) {
  const sdk::ValueId output = node.outputs[0];
  planner.Set(output, Cast(planner, planner.Input(node, 0), planner.Info(output).type));
}

std::string CastObjection(const sdk::Node& node) {
  const auto to = static_cast<sdk::ElementType>(node.Int("to", TENON_UNDEFINED));
  return sdk::Contains(kCastTypes, to) ? "" : sdk::StrCat("no cast to ", sdk::TypeName(to));
}

const KernelFamily kFamily{{"Cast", kCastTypes, PlanCast, 1, CastObjection}};

}  // namespace

Tensor Cast(Planner& planner, const Tensor& x, sdk::ElementType type) {
  if (x.type == type) return x;
  // Halves meet the other types by way of a wider float, which loses nothing.
  if (x.type == TENON_FLOAT16 && type != TENON_FLOAT32) {
    return Cast(planner, Cast(planner, x, TENON_FLOAT32), type);
  }
  if (type == TENON_FLOAT16 && x.type != TENON_FLOAT32 && x.type != TENON_FLOAT64) {
    return Cast(planner, Cast(planner, x, TENON_FLOAT64), type);
  }
  return Map(planner, x, type, CastLoop(x.type, type));
}

}  // namespace tenon::cpu
