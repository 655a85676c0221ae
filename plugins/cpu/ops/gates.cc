#include "plugins/cpu/ops/gates.h"

#include <array>

#include "plugins/cpu/planner.h"

namespace tenon::cpu {

std::vector<Gate> GatesOf(const Simd& simd, const sdk::Node& node, const sdk::Recurrence& size) {
  const size_t per_direction = size.gates == 1 ? 1 : size.gates - 1;
  std::vector<std::string> names(per_direction * size.directions, "Tanh");
  for (size_t i = 0; i < names.size() && size.gates > 1; i += per_direction) names[i] = "Sigmoid";
  if (const auto* given = node.Find<std::string>("activations")) names = *given;
  sdk::Require(names.size() >= per_direction * size.directions, "it has too few activations");
  // A function that takes an alpha or a beta uses up the next one.
  std::array<size_t, 2> used{};
  const auto next = [&](int which, float fallback) {
    const auto* list = node.Find<float>(which == 0 ? "activation_alpha" : "activation_beta");
    return list != nullptr && used[which] < list->size() ? (*list)[used[which]++] : fallback;
  };
  const auto unary = [&](sdk::Activation function) -> Gate {
    return {[function](double x) { return Evaluate(function, x); },
            [function, loop = simd.elementwise.unary](float* x, int64_t count) {
              loop(function, x, x, count);
            }};
  };
  const auto math = [&](MathCall call, auto scalar) -> Gate {
    return {scalar,
            [call, loop = simd.math.apply](float* x, int64_t count) { loop(call, x, x, count); }};
  };
  const auto gate_of = [&](const std::string& name) -> Gate {
    if (name == "sigmoid") return unary({sdk::Unary::kSigmoid});
    if (name == "tanh") return unary({sdk::Unary::kTanh});
    if (name == "relu") return unary({sdk::Unary::kClamp, 0, INFINITY});
    if (name == "leakyrelu") return unary({sdk::Unary::kLeakyRelu, next(0, 0.01F)});
    if (name == "hardsigmoid")
      return unary({sdk::Unary::kHardSigmoid, next(0, 0.2F), next(1, 0.5F)});
    if (name == "elu") {
      const float a = next(0, 1);
      return math({Function::kElu, a}, [a](double x) { return x > 0 ? x : a * std::expm1(x); });
    }
    if (name == "softsign")
      return math({Function::kSoftsign}, [](double x) { return x / (1 + std::abs(x)); });
    if (name == "softplus") {
      return math({Function::kSoftplus},
                  [](double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); });
    }
    if (name == "thresholdedrelu") return {[a = next(0, 1)](double x) { return x > a ? x : 0; }};
    if (name == "affine") return {[a = next(0, 1), b = next(1, 0)](double x) { return a * x + b; }};
    sdk::Require(name == "scaledtanh", "the activation '", name, "' is unknown");
    return {[a = next(0, 1), b = next(1, 1)](double x) { return a * std::tanh(b * x); }};
  };
  std::vector<Gate> gates;
  for (std::string& name : names) {
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
    gates.push_back(gate_of(name));
  }
  return gates;
}

}  // namespace tenon::cpu
