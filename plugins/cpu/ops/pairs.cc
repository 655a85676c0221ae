// Broadcasting operators that the SDK has no kernel for.

#include "plugins/cpu/kernel.h"
#include "tenon/sdk/planning/kernels/elementwise.h"
#include "tenon/sdk/strings.h"

namespace tenon::cpu {
namespace {

enum class Pairing : uint8_t {
  kAnd,
  kOr,
  kXor,
  kShiftLeft,
  kShiftRight,
  kRemainder,
  kModulo,
  kLeak
};

template <Pairing kOp, class T>
T Pair(T a, T b) {
  using enum Pairing;
  if constexpr (kOp == kLeak) {
    return a < T{} ? sdk::Apply<sdk::Binary::kMul>(a, b) : a;
  } else if constexpr (kOp == kModulo) {
    const T rest = Pair<kRemainder>(a, b);
    return rest != 0 && (rest < T{}) != (b < T{}) ? rest + b : rest;
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::fmod(a, b);
  } else if constexpr (kOp == kRemainder) {
    sdk::Require(b != 0, "integer division by zero");
    return std::is_signed_v<T> && b == static_cast<T>(-1) ? 0 : a % b;
  } else if constexpr (kOp == kShiftLeft || kOp == kShiftRight) {
    return std::cmp_less(b, 0) || std::cmp_greater_equal(b, 8 * sizeof(T)) ? 0
           : kOp == kShiftLeft                                             ? a << b
                                                                           : a >> b;
  } else {
    return kOp == kAnd ? a & b : kOp == kOr ? a | b : a ^ b;
  }
}

template <Pairing kOp>
void PlanPairs(Planner& planner, const sdk::Node& node) {
  const Tensor a = planner.Input(node, 0);
  const auto loop = sdk::VisitNumber(
      a.type, []<class T>(T) -> sdk::PairLoop { return sdk::EachPair<T, Pair<kOp, T>>; });
  planner.Set(node.outputs[0], sdk::Zip(planner, a, planner.Input(node, 1), a.type, loop));
}

void PlanMod(Planner& planner, const sdk::Node& node) {
  (node.Int("fmod", 0) != 0 ? PlanPairs<Pairing::kRemainder> : PlanPairs<Pairing::kModulo>)(planner,
                                                                                            node);
}

void PlanShift(Planner& planner, const sdk::Node& node) {
  (node.String("direction", "") == "LEFT" ? PlanPairs<Pairing::kShiftLeft>
                                          : PlanPairs<Pairing::kShiftRight>)(planner, node);
}

void PlanMean(Planner& planner, const sdk::Node& node) {
  Tensor sum = planner.Input(node, 0);
  for (size_t i = 1; i < node.inputs.size(); ++i)
    sum = planner.Combine(sdk::Binary::kAdd, sum, planner.Input(node, i));
  planner.Set(node.outputs[0],
              planner.Combine(sdk::Binary::kDiv, sum,
                              planner.Scalar(static_cast<double>(node.inputs.size()), sum.type)));
}

uint8_t AreEqual(tenon_string a, tenon_string b) {
  return sdk::ViewOf(a) == sdk::ViewOf(b) ? 1 : 0;
}

void PlanEqual(Planner& planner, const sdk::Node& node) {
  if (planner.Info(node.inputs[0]).type != TENON_STRING) return PlanPortable(planner, node);
  planner.Set(node.outputs[0], sdk::Zip(planner, planner.Input(node, 0), planner.Input(node, 1),
                                        TENON_BOOL, sdk::EachPair<tenon_string, AreEqual>));
}

const KernelFamily kFamily{
    {"BitShift", kIntegers, PlanShift},
    {"BitwiseAnd", kIntegers, PlanPairs<Pairing::kAnd>},
    {"BitwiseOr", kIntegers, PlanPairs<Pairing::kOr>},
    {"BitwiseXor", kIntegers, PlanPairs<Pairing::kXor>},
    {"Equal", kNumbers | sdk::SetOf(TENON_BOOL, TENON_STRING), PlanEqual},
    {"Mean", kReals, PlanMean},
    {"Mod", kNumbers, PlanMod},
    {"PRelu", kNumbers, PlanPairs<Pairing::kLeak>},
};

}  // namespace
}  // namespace tenon::cpu
