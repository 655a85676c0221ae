#include "tests/conformance/cases/generators.h"

namespace tenon::conform {
namespace {

sdk::Shape AnyShape(Builder& b) {
  return b.FreeShape(b.IsUsual() ? 3 : b.Pick({0, 1, 1, 2, 2, 3, 4, 4, 5}));
}

void Function(Builder& b, const std::string& op) {
  if (op == "Gelu") b.NeedOpset(20);
  if (op == "HardSwish") b.NeedOpset(14);
  const bool is_signed = op == "Abs" || op == "Neg";
  const sdk::ElementType type = op == "Not" ? TENON_BOOL
                                : is_signed ? b.Type({TENON_INT32, TENON_INT64, TENON_FLOAT64})
                                            : TENON_FLOAT32;
  const Values values = op == "Log" || op == "Sqrt" ? Values::kPositive
                        : op == "Reciprocal"        ? Values::kNonZero
                                                    : Values::kAny;
  std::string attributes;
  if (op == "LeakyRelu" && b.Coin())
    attributes = b.Pick({"alpha = 0.2", "alpha = 1.5", "alpha = -0.5"});
  if (op == "HardSigmoid" && b.Coin()) attributes = "alpha = 0.4, beta = 0.3";
  if (op == "Gelu" && b.Coin()) attributes = "approximate = \"tanh\"";
  b.Add(op, {b.Input(AnyShape(b), type, values)}, attributes);
}

void Clip(Builder& b, const std::string& op) {
  const sdk::ElementType type = b.Type({TENON_INT32, TENON_INT64});
  const std::string x = b.Input(AnyShape(b), type);
  const std::string low = b.Int(0, 3) != 0 ? b.Weight({}, Values::kAny, 1, type) : "";
  b.Add(op, {x, low, b.Int(0, 3) != 0 ? b.Scalar(1, type) : ""});
}

void Cast(Builder& b, const std::string& op) {
  const std::initializer_list<int> types{TENON_FLOAT32, TENON_FLOAT64, TENON_INT32,
                                         TENON_INT64,   TENON_INT8,    TENON_BOOL};
  const std::string x = b.Input(AnyShape(b), b.Pick(types));
  b.Add(op, {x}, sdk::StrCat("to = ", b.Pick(types)));
}

// A shape that broadcasts to `shape`.
sdk::Shape Thinned(Builder& b, sdk::Shape shape) {
  if (b.Coin()) return shape;
  shape.erase(shape.begin(), shape.begin() + b.Int(0, std::ssize(shape)));
  for (int64_t& size : shape) size = b.Coin() ? 1 : size;
  return shape;
}

void Broadcasting(Builder& b, const std::string& op) {
  const bool is_logical = op == "And" || op == "Or" || op == "Xor";
  const bool is_comparison = op == "Equal" || op.starts_with("Less") || op.starts_with("Greater");
  const bool is_float_only = op == "Pow" || op == "Sum";
  const sdk::ElementType type = is_logical      ? TENON_BOOL
                                : is_float_only ? TENON_FLOAT32
                                                : b.Type({TENON_INT32, TENON_INT64, TENON_FLOAT64});
  const Values left = op == "Pow" ? Values::kPositive : is_comparison ? Values::kFew : Values::kAny;
  const Values right = op == "Div" ? Values::kNonZero : is_comparison ? Values::kFew : Values::kAny;

  sdk::Shape shape = AnyShape(b);
  std::vector<std::string> operands;
  if (b.IsUsual()) {
    shape.back() = 1 + b.Size(67);
    operands = {b.Input(shape, type, left), b.Weight({shape.back()}, right, 1, type)};
  } else if (!shape.empty() && b.Coin()) {
    // A weight along one axis, as a bias or a scale is.
    const int64_t axis = b.Int(0, std::ssize(shape) - 1);
    sdk::Shape along(shape.size() - axis, 1);
    along[0] = shape[axis] = b.Size(33);
    operands = {b.Input(shape, type, left),
                b.Weight(b.Int(0, 3) != 0 ? along : sdk::Shape{}, right, 1, type)};
    if (left == right && b.Int(0, 3) == 0) std::swap(operands[0], operands[1]);
  } else {
    operands = {b.Input(b.Coin() ? shape : Thinned(b, shape), type, left),
                b.Input(Thinned(b, shape), type, right)};
  }
  if ((op == "Sum" || op == "Max" || op == "Min") && b.Coin())
    operands.push_back(b.Input(Thinned(b, shape), type));
  b.Add(op, operands);
}

void Where(Builder& b, const std::string& op) {
  const sdk::Shape shape = AnyShape(b);
  const sdk::ElementType type = b.Type({TENON_INT64, TENON_UINT8});
  b.Add(op, {b.Input(Thinned(b, shape), TENON_BOOL), b.Input(Thinned(b, shape), type),
             b.Input(Thinned(b, shape), type)});
}

// ONNX does not say whether a maximum passes NaN on, nor what 0 times infinity is in an activation.
const GeneratorFamily kFamily{
    {"Abs", Function},
    {"Ceil", Function},
    {"Erf", Function},
    {"Exp", Function},
    {"Floor", Function},
    {"Gelu", Function, kNan},
    {"HardSigmoid", Function, kInfinity},
    {"HardSwish", Function, kNan},
    {"IsNaN", Function},
    {"LeakyRelu", Function},
    {"Log", Function},
    {"Neg", Function},
    {"Not", Function},
    {"Reciprocal", Function},
    {"Relu", Function, kInfinity},
    {"Sigmoid", Function},
    {"Sqrt", Function},
    {"Tanh", Function},
    {"Clip", Clip, kFinite},
    {"Cast", Cast, kFinite},
    {"Where", Where},
    {"Add", Broadcasting},
    {"And", Broadcasting},
    {"Div", Broadcasting},
    {"Equal", Broadcasting},
    {"Greater", Broadcasting},
    {"GreaterOrEqual", Broadcasting},
    {"Less", Broadcasting},
    {"LessOrEqual", Broadcasting},
    {"Max", Broadcasting, kInfinity},
    {"Min", Broadcasting, kInfinity},
    {"Mul", Broadcasting},
    {"Or", Broadcasting},
    {"Pow", Broadcasting, kFinite},
    {"Sub", Broadcasting},
    {"Sum", Broadcasting},
    {"Xor", Broadcasting},
};

}  // namespace
}  // namespace tenon::conform
