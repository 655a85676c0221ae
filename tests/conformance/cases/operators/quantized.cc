// Operators between DequantizeLinear and QuantizeLinear. Scales are small multiples of powers of
// two, so floats compute them exactly, and integer arithmetic must round to the same steps.

#include <cmath>

#include "tests/conformance/cases/generators.h"

namespace tenon::conform {
namespace {

constexpr double kInputScale = 1.0 / 32;
constexpr double kWeightScale = 1.0 / 256;

// A float through int8 and back.
std::string Rounded(Builder& b, const std::string& x, double scale) {
  const std::string step = b.Scalar(scale);
  const std::string zero = b.Steps({}, TENON_INT8, -20, 20);
  return b.Add("DequantizeLinear", {b.Add("QuantizeLinear", {x, step, zero}), step, zero});
}

// Appends weights with a scale for all or for each output, and perhaps a bias.
void AddWeights(Builder& b, std::vector<std::string>& operands, const sdk::Shape& shape,
                int64_t axis) {
  const sdk::Shape scales = b.Coin() ? sdk::Shape{shape[axis]} : sdk::Shape{};
  operands.push_back(b.Add(
      "DequantizeLinear",
      {b.Steps(shape, TENON_INT8, -127, 127), b.Steps(scales, TENON_FLOAT32, 1, 2, kWeightScale)},
      sdk::StrCat("axis = ", axis)));
  if (b.Int(0, 3) == 0) return;
  operands.push_back(b.Add("DequantizeLinear", {b.Steps({shape[axis]}, TENON_INT32, -9000, 9000),
                                                b.Scalar(kInputScale * kWeightScale)}));
}

void Unit(Builder& b, const std::string& name) {
  const std::string op = name.substr(std::string_view("Quantized").size());
  const int64_t channels = 2 * b.Size(9);
  sdk::Shape shape{b.Free(3), channels, b.Free(13, 3), b.Free(13, 3)};
  if (op == "Gemm") shape.resize(2);
  // A mean is exact only over a power of two.
  if (op == "GlobalAveragePool") shape = {shape[0], channels, 4, b.Pick({1, 2, 8})};
  std::vector<std::string> operands{Rounded(b, b.Input(shape), kInputScale)};
  std::string attributes;
  if (op == "Conv" || op == "MaxPool") {
    const int64_t size = b.Int(1, 3);
    attributes = sdk::StrCat("kernel_shape = [", size, ", 2], pads = [", size - 1,
                             ", 0, 0, 1], strides = [", b.Int(1, 2), ", 1]");
    const int64_t groups = b.Int(1, 2);
    if (op == "Conv") attributes += sdk::StrCat(", group = ", groups);
    if (op == "Conv") AddWeights(b, operands, {groups * b.Size(9), channels / groups, size, 2}, 0);
  } else if (op == "Gemm") {
    const bool transposes = b.Coin();
    const int64_t outputs = b.Size(33);
    attributes = sdk::StrCat("transB = ", transposes ? 1 : 0);
    AddWeights(b, operands,
               transposes ? sdk::Shape{outputs, channels} : sdk::Shape{channels, outputs},
               transposes ? 0 : 1);
  } else if (op == "Add") {
    operands.push_back(b.Coin() ? operands[0] : Rounded(b, b.Input(shape), kInputScale / 2));
  }
  const std::string y = b.Add(op, operands, attributes);
  Rounded(b, b.Int(0, 2) == 0 ? b.Add("Relu", {y}) : y,
          std::ldexp(kInputScale, static_cast<int>(b.Int(0, 2))));
}

const GeneratorFamily kFamily{
    {"QuantizedAdd", Unit, kFinite},
    {"QuantizedConv", Unit, kFinite},
    {"QuantizedFlatten", Unit, kFinite},
    {"QuantizedGemm", Unit, kFinite},
    {"QuantizedGlobalAveragePool", Unit, kFinite},
    {"QuantizedMaxPool", Unit, kFinite},
};

}  // namespace
}  // namespace tenon::conform
