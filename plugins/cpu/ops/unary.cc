#include <cmath>

#include "plugins/cpu/kernel.h"
#include "plugins/cpu/ops/elementwise.h"
#include "plugins/cpu/ops/fused.h"

namespace tenon::cpu {
namespace {

void PlanFloatFunction(Planner& planner, const sdk::Node& node) {
  const sdk::Activation function =
      sdk::ActivationOf(planner.CallOf(node)).value_or(sdk::Activation{});
  PlanActivation(planner, {node.inputs[0], function}, node.outputs[0]);
}

// Abs, Neg and Relu also take integers and doubles.
void PlanSignFunction(Planner& planner, const sdk::Node& node) {
  const Tensor x = planner.Input(node, 0);
  if (x.type == TENON_FLOAT32) return PlanFloatFunction(planner, node);
  MapLoop loop = sdk::VisitNumber(x.type, [&]<class T>(T) {
    const auto negate = [](T value) {
      return std::is_integral_v<T> ? sdk::Apply<sdk::Binary::kSub, T>(0, value)
                                   : static_cast<T>(-value);
    };
    if (node.Is("Neg")) return EachElement<T>(negate);
    if (node.Is("Abs")) {
      return EachElement<T>([=](T value) { return std::signbit(value) ? negate(value) : value; });
    }
    return EachElement<T>([](T value) { return sdk::Apply<sdk::Binary::kMax, T>(value, 0); });
  });
  planner.Set(node.outputs[0], Map(planner, x, x.type, std::move(loop)));
}

void PlanClip(Planner& planner, const sdk::Node& node) {
  Tensor x = planner.Input(node, 0);
  if (x.type == TENON_FLOAT32 && sdk::ActivationOf(planner.CallOf(node))) {
    return PlanFloatFunction(planner, node);
  }
  const auto limit = [&](sdk::Binary op, size_t input, const char* attribute) {
    std::optional<Tensor> bound = planner.GetOptional(node.Input(input));
    if (node.Find<float>(attribute) != nullptr) {
      bound = Cast(planner, planner.Scalar(node.Float(attribute, 0)), x.type);
    }
    if (bound) x = Combine(planner, op, x, planner.Reshape(*bound, {}));
  };
  limit(sdk::Binary::kMax, 1, "min");
  limit(sdk::Binary::kMin, 2, "max");
  planner.Set(node.outputs[0], x);
}

void PlanIsNaN(Planner& planner, const sdk::Node& node) {
  const Tensor x = planner.Input(node, 0);
  const auto test = [](auto value) -> uint8_t { return std::isnan(value); };
  MapLoop loop = x.type == TENON_FLOAT32 ? EachElement<float>(test) : EachElement<double>(test);
  planner.Set(node.outputs[0], Map(planner, x, TENON_BOOL, std::move(loop)));
}

void PlanNot(Planner& planner, const sdk::Node& node) {
  MapLoop loop = EachElement<uint8_t>([](uint8_t value) -> uint8_t { return value == 0; });
  planner.Set(node.outputs[0], Map(planner, planner.Input(node, 0), TENON_BOOL, std::move(loop)));
}

const KernelFamily kFamily{
    {"Abs", sdk::kNumbers, PlanSignFunction},
    {"Ceil", kFloat32, PlanFloatFunction},
    {"Clip", sdk::kNumbers, PlanClip},
    {"Erf", kFloat32, PlanFloatFunction},
    {"Exp", kFloat32, PlanFloatFunction},
    {"Floor", kFloat32, PlanFloatFunction},
    {"Gelu", kFloat32, PlanFloatFunction},
    {"HardSigmoid", kFloat32, PlanFloatFunction},
    {"HardSwish", kFloat32, PlanFloatFunction},
    {"IsNaN", sdk::SetOf(TENON_FLOAT32, TENON_FLOAT64), PlanIsNaN},
    {"LeakyRelu", kFloat32, PlanFloatFunction},
    {"Log", kFloat32, PlanFloatFunction},
    {"Neg", sdk::kNumbers, PlanSignFunction},
    {"Not", kBool, PlanNot},
    {"Reciprocal", kFloat32, PlanFloatFunction},
    {"Relu", sdk::kNumbers, PlanSignFunction},
    {"Sigmoid", kFloat32, PlanFloatFunction},
    {"Sqrt", kFloat32, PlanFloatFunction},
    {"Tanh", kFloat32, PlanFloatFunction},
};

}  // namespace

Tensor Map(Planner& planner, const Tensor& x, sdk::ElementType result_type, MapLoop loop) {
  const sdk::Axes order = x.layout.Order();
  Tensor y = planner.New(result_type, x.shape(), order);
  planner.AddStep([loop = std::move(loop), count = x.count(),
                   from = planner.Use<const std::byte>(planner.Dense(x, order)),
                   from_size = sdk::ElementSize(x.type), to = planner.Use<std::byte>(y),
                   to_size = sdk::ElementSize(y.type)](const Frame& frame) {
    frame.pool.ForRanges(count, 0, [&](int64_t begin, int64_t end) {
      loop(frame.simd, frame[from] + begin * from_size, frame[to] + begin * to_size, end - begin);
    });
  });
  return y;
}

void PlanActivation(Planner& planner, const sdk::ActivationMatch& match, sdk::ValueId output) {
  const auto loop = [function = match.activation](const Simd& simd, const void* x, void* y,
                                                  int64_t count) {
    simd.elementwise.unary(function, static_cast<const float*>(x), static_cast<float*>(y), count);
  };
  planner.Set(output, Map(planner, planner.Get(match.input), TENON_FLOAT32, loop));
}

}  // namespace tenon::cpu
