#include <cmath>

#include "tenon/sdk/planning/kernel.h"
#include "tenon/sdk/planning/kernels/elementwise.h"

namespace tenon::sdk {
namespace {

void PlanFloatFunction(Planner& planner, const Node& node) {
  const Activation function = ActivationOf(planner.CallOf(node)).value_or(Activation{});
  planner.Set(node.outputs[0], planner.Activate(function, planner.Stored(node.inputs[0])));
}

// Abs, Neg and Relu also take integers and doubles.
void PlanSignFunction(Planner& planner, const Node& node) {
  if (planner.Info(node.inputs[0]).type == TENON_FLOAT32) return PlanFloatFunction(planner, node);
  const Tensor x = planner.Input(node, 0);
  MapLoop loop = VisitNumber(x.type, [&]<class T>(T) {
    const auto negate = [](T value) {
      return std::is_integral_v<T> ? Apply<Binary::kSub, T>(0, value) : static_cast<T>(-value);
    };
    if (node.Is("Neg")) return EachElement<T>(negate);
    if (node.Is("Abs")) {
      return EachElement<T>([=](T value) { return std::signbit(value) ? negate(value) : value; });
    }
    return EachElement<T>([](T value) { return Apply<Binary::kMax, T>(value, 0); });
  });
  planner.Set(node.outputs[0], Map(planner, x, x.type, std::move(loop)));
}

void PlanClip(Planner& planner, const Node& node) {
  if (planner.Info(node.inputs[0]).type == TENON_FLOAT32 && ActivationOf(planner.CallOf(node))) {
    return PlanFloatFunction(planner, node);
  }
  Tensor x = planner.Input(node, 0);
  const auto limit = [&](Binary op, size_t input, const char* attribute) {
    std::optional<Tensor> bound = planner.GetOptional(node.Input(input));
    if (node.Find<float>(attribute) != nullptr) {
      bound = planner.Cast(planner.Scalar(node.Float(attribute, 0)), x.type);
    }
    if (bound) x = planner.Combine(op, x, planner.Reshape(*bound, {}));
  };
  limit(Binary::kMax, 1, "min");
  limit(Binary::kMin, 2, "max");
  planner.Set(node.outputs[0], x);
}

void PlanIsNaN(Planner& planner, const Node& node) {
  const Tensor x = planner.Input(node, 0);
  const auto test = [](auto value) -> uint8_t { return std::isnan(value); };
  MapLoop loop = x.type == TENON_FLOAT32 ? EachElement<float>(test) : EachElement<double>(test);
  planner.Set(node.outputs[0], Map(planner, x, TENON_BOOL, std::move(loop)));
}

void PlanNot(Planner& planner, const Node& node) {
  MapLoop loop = EachElement<uint8_t>([](uint8_t value) -> uint8_t { return value == 0; });
  planner.Set(node.outputs[0], Map(planner, planner.Input(node, 0), TENON_BOOL, std::move(loop)));
}

const PortableKernels kUnaryKernels{
    {"Abs", kNumbers, PlanSignFunction},
    {"Ceil", kFloat32, PlanFloatFunction},
    {"Clip", kNumbers, PlanClip},
    {"Erf", kFloat32, PlanFloatFunction},
    {"Exp", kFloat32, PlanFloatFunction},
    {"Floor", kFloat32, PlanFloatFunction},
    {"Gelu", kFloat32, PlanFloatFunction},
    {"HardSigmoid", kFloat32, PlanFloatFunction},
    {"HardSwish", kFloat32, PlanFloatFunction},
    {"IsNaN", SetOf(TENON_FLOAT32, TENON_FLOAT64), PlanIsNaN},
    {"LeakyRelu", kFloat32, PlanFloatFunction},
    {"Log", kFloat32, PlanFloatFunction},
    {"Neg", kNumbers, PlanSignFunction},
    {"Not", kBool, PlanNot},
    {"Reciprocal", kFloat32, PlanFloatFunction},
    {"Relu", kNumbers, PlanSignFunction},
    {"Sigmoid", kFloat32, PlanFloatFunction},
    {"Sqrt", kFloat32, PlanFloatFunction},
    {"Tanh", kFloat32, PlanFloatFunction},
};

}  // namespace

Tensor Map(Planner& planner, const Tensor& x, ElementType result_type, MapLoop loop) {
  const Axes order = x.layout.Order();
  Tensor y = planner.New(result_type, x.shape(), order);
  planner.AddStep([loop = std::move(loop), count = x.count(),
                   from = planner.Use<const std::byte>(planner.Dense(x, order)),
                   from_size = ElementSize(x.type), to = planner.Use<std::byte>(y),
                   to_size = ElementSize(y.type)](const Frame& frame) {
    frame.pool.ForRanges(count, 0, [&](int64_t begin, int64_t end) {
      loop(frame[from] + begin * from_size, frame[to] + begin * to_size, end - begin);
    });
  });
  return y;
}

}  // namespace tenon::sdk
