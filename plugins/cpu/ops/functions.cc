// Functions of one number that the SDK has no kernel for, or none for float64.

#include "plugins/cpu/kernel.h"
#include "tenon/sdk/planning/kernels/elementwise.h"

namespace tenon::cpu {
namespace {

// For each type that `kTypes` has. The lambda's result type is the node's.
template <sdk::TypeSet kTypes, class Lambda>
void PlanEach(Planner& planner, const sdk::Node& node, Lambda function) {
  const Tensor x = planner.Input(node, 0);
  sdk::MapLoop loop = sdk::VisitNumber(x.type, [&]<class T>(T) -> sdk::MapLoop {
    if constexpr ((kTypes & (std::is_integral_v<T> ? kIntegers : kReals)) != 0)
      return sdk::EachElement<T>(function);
    return nullptr;
  });
  planner.Set(node.outputs[0],
              sdk::Map(planner, x, planner.Info(node.outputs[0]).type, std::move(loop)));
}

template <sdk::TypeSet kTypes = kReals, class Lambda>
sdk::Kernel<Planner, Packer> Scalar(std::string_view op_type, Lambda /*function*/) {
  return {op_type, kTypes, [](Planner& planner, const sdk::Node& node) {
            PlanEach<kTypes>(planner, node, Lambda{});
          }};
}

double Evaluate(const MathCall& call, double x) {
  const auto softplus = [x] { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); };
  switch (call.function) {
    case Function::kAcos:
      return std::acos(x);
    case Function::kAsin:
      return std::asin(x);
    case Function::kAtan:
      return std::atan(x);
    case Function::kCos:
      return std::cos(x);
    case Function::kElu:
      return call.beta * (x < 0 ? call.alpha * std::expm1(x / call.gamma) : x);
    case Function::kMish:
      return x * std::tanh(softplus());
    case Function::kRound:
      return std::nearbyint(x);
    case Function::kSin:
      return std::sin(x);
    case Function::kSoftplus:
      return softplus();
    case Function::kSoftsign:
      return x / (1 + std::abs(x));
  }
  return x;
}

template <Function kFunction>
void PlanVector(Planner& planner, const sdk::Node& node) {
  const bool is_selu = node.Is("Selu");
  const float alpha = node.Float("alpha", is_selu ? 1.67326319F : 1);
  const MathCall call{kFunction, alpha, node.Float("gamma", is_selu ? 1.05070102F : 1),
                      node.Is("Celu") ? alpha : 1};
  const Tensor x = planner.Input(node, 0);
  sdk::MapLoop loop = [call, apply = planner.simd().math.apply](const void* from, void* to,
                                                                int64_t count) {
    apply(call, static_cast<const float*>(from), static_cast<float*>(to), count);
  };
  if (x.type == TENON_FLOAT64)
    loop = sdk::EachElement<double>([call](double value) { return Evaluate(call, value); });
  planner.Set(node.outputs[0], sdk::Map(planner, x, x.type, std::move(loop)));
}

void PlanShrink(Planner& planner, const sdk::Node& node) {
  PlanEach<kNumbers>(
      planner, node,
      [bias = node.Float("bias", 0), limit = node.Float("lambd", 0.5F)]<class T>(T x) {
        return sdk::Convert<T>(x < -limit ? x + bias : x > limit ? x - bias : 0);
      });
}

void PlanThreshold(Planner& planner, const sdk::Node& node) {
  PlanEach<kReals>(planner, node, [limit = node.Float("alpha", 1)]<class T>(T x) -> T {
    return x > limit ? x : 0;
  });
}

// Floats of 8 bits are widened first.
void PlanTest(Planner& planner, const sdk::Node& node) {
  Tensor x = planner.Input(node, 0);
  if (x.type != TENON_FLOAT64) x = planner.Cast(x, TENON_FLOAT32);
  // A bound that is not looked for is NaN, which equals nothing, so the loop has no branch.
  const float above = node.Int("detect_positive", 1) != 0 ? INFINITY : NAN;
  const float below = node.Int("detect_negative", 1) != 0 ? -INFINITY : NAN;
  const auto loop = [&]<class T>(T /*type*/) {
    if (node.Is("IsNaN"))
      return sdk::EachElement<T>([](T value) -> uint8_t { return std::isnan(value); });
    return sdk::EachElement<T>(
        [above, below](T value) -> uint8_t { return int{value == above} | int{value == below}; });
  };
  planner.Set(node.outputs[0],
              sdk::Map(planner, x, TENON_BOOL, x.type == TENON_FLOAT32 ? loop(0.0F) : loop(0.0)));
}

const KernelFamily kFamily{

    Scalar("Acosh", [](auto x) { return std::acosh(x); }),

    Scalar("Asinh", [](auto x) { return std::asinh(x); }),

    Scalar("Atanh", [](auto x) { return std::atanh(x); }),
    Scalar<kIntegers>("BitwiseNot", []<class T>(T x) -> T { return ~x; }),
    Scalar("Cosh", [](auto x) { return std::cosh(x); }),
    Scalar<kNumbers>("Sign", []<class T>(T x) -> T { return x > T{}   ? 1
                                                            : x < T{} ? -1
                                                                      : x; }),
    Scalar("Sinh", [](auto x) { return std::sinh(x); }),
    Scalar("Tan", [](auto x) { return std::tan(x); }),
    {"Acos", kReals, PlanVector<Function::kAcos>},
    {"Asin", kReals, PlanVector<Function::kAsin>},
    {"Atan", kReals, PlanVector<Function::kAtan>},
    {"Celu", kReals, PlanVector<Function::kElu>},
    {"Cos", kReals, PlanVector<Function::kCos>},
    {"Elu", kReals, PlanVector<Function::kElu>},
    {"IsInf", kReals | sdk::kFloat8s, PlanTest},
    {"IsNaN", kReals | sdk::kFloat8s, PlanTest},
    {"Mish", kReals, PlanVector<Function::kMish>},
    {"Round", kReals, PlanVector<Function::kRound>},
    {"Selu", kReals, PlanVector<Function::kElu>},
    {"Shrink", kNumbers, PlanShrink},
    {"Sin", kReals, PlanVector<Function::kSin>},
    {"Softplus", kReals, PlanVector<Function::kSoftplus>},
    {"Softsign", kReals, PlanVector<Function::kSoftsign>},
    {"ThresholdedRelu", kReals, PlanThreshold},
};

const KernelFamily kWiderFamily{
    {"Ceil", kReals, PlanPortable},      {"Erf", kNumbers, PlanPortable},
    {"Exp", kReals, PlanPortable},       {"Floor", kReals, PlanPortable},
    {"Gelu", kReals, PlanPortable},      {"HardSigmoid", kReals, PlanPortable},
    {"HardSwish", kReals, PlanPortable}, {"LeakyRelu", kReals, PlanPortable},
    {"Log", kReals, PlanPortable},       {"Reciprocal", kReals, PlanPortable},
    {"Sigmoid", kReals, PlanPortable},   {"Sqrt", kReals, PlanPortable},
    {"Tanh", kReals, PlanPortable},
};

}  // namespace
}  // namespace tenon::cpu
