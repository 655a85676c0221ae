// Chains of the layers that real networks have, which is where providers fuse.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <ranges>

#include "tests/conformance/cases/builder.h"

namespace tenon::conform {
namespace {

// An image [batch, channels, height, width], or a sequence [batch, length, channels].
struct Chain {
  void Continue(std::string value) { alike.push_back(x = std::move(value)); }
  // After a change of shape.
  void Restart(std::string value) { alike = {x = std::move(value)}; }
  std::string Earlier() const { return alike[b.Int(0, std::ssize(alike) - 1)]; }
  std::string PerChannel(Values values = Values::kAny) const {
    return b.Weight(is_image ? sdk::Shape{channels, 1, 1} : sdk::Shape{channels}, values, 0.5);
  }
  std::string Kernel(const sdk::Shape& shape, int64_t terms) const {
    return b.Weight(shape, Values::kAny, 1 / std::sqrt(static_cast<double>(terms)));
  }

  Builder& b;
  bool is_image;
  int64_t channels;
  std::string x;
  std::vector<std::string> alike;  // The values of x's shape.
};

enum class Fits : uint8_t { kAll, kImages, kSequences };

struct Layer {
  std::vector<std::string> operators;
  Fits fits;
  void (*add)(Chain& chain, const std::string& first_operator);
};

void Function(Chain& c, const std::string& op) {
  if (op == "Gelu") c.b.NeedOpset(20);
  if (op == "HardSwish") c.b.NeedOpset(14);
  c.Continue(op == "Clip" ? c.b.Add(op, {c.x, c.b.Scalar(0), c.b.Scalar(c.b.Pick({1, 6}))})
                          : c.b.Add(op, {c.b.Int(0, 3) == 0 ? c.Earlier() : c.x}));
}

void Combination(Chain& c, const std::string& op) {
  std::vector<std::string> operands{c.x, c.b.Coin() && op != "Mul" ? c.Earlier() : c.PerChannel()};
  if (c.b.Coin()) std::swap(operands[0], operands[1]);
  c.Continue(c.b.Add(op, operands));
}

void Silu(Chain& c, const std::string& /*op*/) {
  c.Continue(c.b.Add("Mul", {c.x, c.b.Add("Sigmoid", {c.x})}));
}

// With the usual constants, or one that a careless pattern overlooks.
void SpelledGelu(Chain& c, const std::string& /*op*/) {
  Builder& b = c.b;
  const int64_t altered = b.Int(0, 5);
  const std::string erf =
      b.Add("Erf", {b.Add("Div", {c.x, b.Scalar(altered == 0 ? 2 : std::numbers::sqrt2)})});
  if (b.Int(0, 5) == 0) b.Expose(erf);
  c.Continue(b.Add("Mul", {b.Add("Mul", {c.x, b.Add("Add", {erf, b.Scalar(altered == 1 ? 2 : 1)})}),
                           b.Scalar(altered == 2 ? 1 : 0.5)}));
}

void Conv(Chain& c, const std::string& op) {
  const bool is_depthwise = c.b.Int(0, 3) == 0;
  const int64_t size = c.b.Pick({1, 3, 3, 5});
  const int64_t stride = c.b.Pick({1, 1, 1, 2});
  const int64_t outputs = is_depthwise || c.b.Coin() ? c.channels : 7 + c.b.Size(33);
  const int64_t inputs = is_depthwise ? 1 : c.channels;
  std::vector<std::string> operands{c.x,
                                    c.Kernel({outputs, inputs, size, size}, inputs * size * size)};
  if (c.b.Coin()) operands.push_back(c.b.Weight({outputs}));
  const std::string y =
      c.b.Add(op, operands,
              sdk::StrCat("pads = ", sdk::Shape(4, size / 2), ", strides = ", sdk::Shape(2, stride),
                          ", group = ", c.channels / inputs));
  stride == 1 && outputs == c.channels ? c.Continue(y) : c.Restart(y);
  c.channels = outputs;
}

void BatchNorm(Chain& c, const std::string& op) {
  const sdk::Shape shape{c.channels};
  c.Continue(c.b.Add(op, {c.x, c.b.Weight(shape, Values::kAny, 0.5), c.b.Weight(shape),
                          c.b.Weight(shape), c.b.Weight(shape, Values::kPositive)}));
}

void Pool(Chain& c, const std::string& op) {
  c.Restart(c.b.Add(op, {c.x},
                    sdk::StrCat("kernel_shape = [3, 3], pads = [1, 1, 1, 1], strides = ",
                                sdk::Shape(2, c.b.Int(1, 2)))));
}

void Excitation(Chain& c, const std::string& op) {
  c.Continue(c.b.Add("Mul", {c.x, c.b.Add("Sigmoid", {c.b.Add(op, {c.x})})}));
}

void Concat(Chain& c, const std::string& op) {
  if (c.channels > 64) return c.Continue(c.b.Add(op, {c.x}, "axis = 0"));
  c.Restart(c.b.Add(op, {c.Earlier(), c.x}, c.is_image ? "axis = 1" : "axis = -1"));
  c.channels *= 2;
}

void Transpose(Chain& c, const std::string& op) {
  c.Restart(c.b.Add(op, {c.x}, c.is_image ? "perm = [0, 1, 3, 2]" : "perm = [1, 0, 2]"));
}

void Dense(Chain& c, const std::string& op) {
  const int64_t outputs = c.b.Coin() ? c.channels : 7 + c.b.Size(67);
  const std::string y = c.b.Add(op, {c.x, c.Kernel({c.channels, outputs}, c.channels)});
  outputs == c.channels ? c.Continue(y) : c.Restart(y);
  c.channels = outputs;
}

void LayerNorm(Chain& c, const std::string& op) {
  c.b.NeedOpset(17);
  // A large epsilon, since an earlier layer may have made a row nearly even.
  c.Continue(c.b.Add(op, {c.x, c.PerChannel(), c.PerChannel()}, "epsilon = 0.1"));
}

void Attention(Chain& c, const std::string& /*op*/) {
  Builder& b = c.b;
  const std::string keys = b.Add("Transpose", {c.Earlier()}, "perm = [0, 2, 1]");
  const std::string scores =
      b.Add("Mul", {b.Add("MatMul", {c.x, keys}), b.Scalar(1 / static_cast<double>(c.channels))});
  const std::string weights = b.Add("Softmax", {scores}, b.Pick({"", "", "", "axis = 1"}));
  if (b.Int(0, 5) == 0) b.Expose(weights);
  c.Continue(b.Add("MatMul", {weights, c.Earlier()}));
}

std::vector<Layer> AllLayers() {
  std::vector<Layer> layers{
      {{"Sigmoid", "Mul"}, Fits::kAll, Silu},
      {{"Erf", "Div", "Add", "Mul"}, Fits::kAll, SpelledGelu},
      {{"Concat"}, Fits::kAll, Concat},
      {{"Transpose"}, Fits::kAll, Transpose},
      {{"MaxPool"}, Fits::kImages, Pool},
      {{"AveragePool"}, Fits::kImages, Pool},
      {{"GlobalAveragePool", "Sigmoid", "Mul"}, Fits::kImages, Excitation},
      {{"MatMul", "Transpose", "Mul", "Softmax"}, Fits::kSequences, Attention}};
  for (const char* op : {"Relu", "Relu", "Clip", "Sigmoid", "Tanh", "LeakyRelu", "HardSwish",
                         "Gelu", "Neg", "Abs", "Softmax"}) {
    layers.push_back({{op}, Fits::kAll, Function});
  }
  for (const char* op : {"Add", "Add", "Add", "Add", "Sub", "Mul", "Max"})
    layers.push_back({{op}, Fits::kAll, Combination});
  layers.insert(layers.end(), 9, {{"Conv"}, Fits::kImages, Conv});
  layers.insert(layers.end(), 3, {{"BatchNormalization"}, Fits::kImages, BatchNorm});
  layers.insert(layers.end(), 9, {{"MatMul"}, Fits::kSequences, Dense});
  layers.insert(layers.end(), 3, {{"LayerNormalization"}, Fits::kSequences, LayerNorm});
  return layers;
}

void AddChain(Builder& b, std::vector<Layer> layers) {
  const bool is_image = layers[b.Int(0, std::ssize(layers) - 1)].fits == Fits::kImages ||
                        (b.Int(0, 2) == 0 && std::ranges::any_of(layers, [](const Layer& layer) {
                           return layer.fits != Fits::kSequences;
                         }));
  std::erase_if(layers, [&](const Layer& layer) {
    return layer.fits == (is_image ? Fits::kSequences : Fits::kImages);
  });
  Chain chain{b, is_image, 7 + b.Size(33)};
  chain.Restart(b.Input(is_image
                            ? sdk::Shape{b.Free(3), chain.channels, b.Free(19, 1), b.Free(19, 1)}
                            : sdk::Shape{b.Free(3), b.Free(33), chain.channels}));
  for (int64_t count = b.Int(3, 9); count > 0; --count) {
    const Layer& layer = layers[b.Int(0, std::ssize(layers) - 1)];
    layer.add(chain, layer.operators[0]);
    if (b.Int(0, 7) == 0) b.Expose(chain.x);
  }
}

}  // namespace

std::vector<Case> GraphCases(const std::string& suite, const Seeding& seeding,
                             const std::set<std::string>& operators) {
  std::vector<Layer> layers = AllLayers();
  std::erase_if(layers, [&](const Layer& layer) {
    return !std::ranges::all_of(layer.operators,
                                [&](const std::string& op) { return operators.contains(op); });
  });
  std::vector<Case> cases;
  for (int index = 0; index < 5 * seeding.rounds && !layers.empty(); ++index) {
    cases.push_back(GeneratedCase(suite, "", index, seeding, kFinite,
                                  [layers](Builder& b) { AddChain(b, layers); }));
    cases.back().optimizes = true;
  }
  return cases;
}

}  // namespace tenon::conform
