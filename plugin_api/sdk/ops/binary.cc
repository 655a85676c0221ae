#include "tenon/sdk/ops/binary.h"

#include <utility>

namespace tenon::sdk {
namespace {

constexpr std::pair<std::string_view, Binary> kNames[] = {
    {"Add", Binary::kAdd},         {"And", Binary::kAnd},
    {"Div", Binary::kDiv},         {"Equal", Binary::kEqual},
    {"Greater", Binary::kGreater}, {"GreaterOrEqual", Binary::kGreaterOrEqual},
    {"Less", Binary::kLess},       {"LessOrEqual", Binary::kLessOrEqual},
    {"Max", Binary::kMax},         {"Min", Binary::kMin},
    {"Mul", Binary::kMul},         {"Or", Binary::kOr},
    {"Pow", Binary::kPow},         {"Sub", Binary::kSub},
    {"Sum", Binary::kAdd},         {"Xor", Binary::kXor},
};

Shape BroadcastInputs(const Call& call) {
  Shape shape = call[0].shape;
  for (size_t i = 1; i < call.node.inputs.size(); ++i) shape = Broadcast(shape, call[i].shape);
  return shape;
}

std::vector<int64_t> BroadcastInts(const TensorInfo& input, const TensorInfo& output) {
  const std::vector<int64_t> values = input.Ints();
  const Layout layout = Layout::Dense(input.shape).BroadcastTo(output.shape);
  std::vector<int64_t> result(output.count());
  for (int64_t i = 0; i < std::ssize(result); ++i) result[i] = values[layout.OffsetOf(i)];
  return result;
}

Outputs InferBinary(const Call& call) {
  const Binary op = BinaryOf(call.node);
  if (op != Binary::kPow) call.RequireSameTypes();
  return {{IsPredicate(op) ? TENON_BOOL : call[0].type, BroadcastInputs(call)}};
}

std::vector<int64_t> EvaluateBinary(const Call& call, const TensorInfo& output) {
  std::vector<int64_t> result = BroadcastInts(call[0], output);
  for (size_t input = 1; input < call.node.inputs.size(); ++input) {
    const std::vector<int64_t> other = BroadcastInts(call[input], output);
    VisitBinary(BinaryOf(call.node), [&](auto op) {
      for (size_t i = 0; i < result.size(); ++i) result[i] = Apply<op()>(result[i], other[i]);
    });
  }
  return result;
}

Outputs InferWhere(const Call& call) {
  Require(call[0].type == TENON_BOOL, "the condition is ", TypeName(call[0].type), ", not bool");
  call.RequireSameTypes(1);
  return {{call[1].type, BroadcastInputs(call)}};
}

std::vector<int64_t> EvaluateWhere(const Call& call, const TensorInfo& output) {
  std::vector<int64_t> result = BroadcastInts(call[0], output);
  const std::vector<int64_t> chosen = BroadcastInts(call[1], output);
  const std::vector<int64_t> otherwise = BroadcastInts(call[2], output);
  for (size_t i = 0; i < result.size(); ++i) result[i] = result[i] != 0 ? chosen[i] : otherwise[i];
  return result;
}

Outputs InferBroadcast(const Call& call) {
  call.RequireSameTypes();
  return {{call[0].type, BroadcastInputs(call)}};
}

constexpr Operator Broadcasting(std::string_view op_type, int64_t oldest_version) {
  return {op_type, oldest_version, InferBinary, 0, EvaluateBinary};
}

const OperatorFamily kBinaryFamily{
    Broadcasting("Add", 7),
    Broadcasting("And", 7),
    Broadcasting("Div", 7),
    Broadcasting("Equal", 7),
    Broadcasting("Greater", 7),
    Broadcasting("GreaterOrEqual", 12),
    Broadcasting("Less", 7),
    Broadcasting("LessOrEqual", 12),
    Broadcasting("Max", 6),
    Broadcasting("Min", 6),
    Broadcasting("Mul", 7),
    Broadcasting("Or", 7),
    Broadcasting("Pow", 7),
    Broadcasting("Sub", 7),
    Broadcasting("Sum", 6),
    Broadcasting("Xor", 7),
    {"BitShift", 11, InferBroadcast},
    {"BitwiseAnd", 18, InferBroadcast},
    {"BitwiseOr", 18, InferBroadcast},
    {"BitwiseXor", 18, InferBroadcast},
    {"Mean", 6, InferBroadcast},
    {"Mod", 10, InferBroadcast},
    {"PRelu", 7, InferBroadcast},
    {"StringConcat", 20, InferBroadcast},
    {"Where", 9, InferWhere, 0, EvaluateWhere},
};

}  // namespace

Binary BinaryOf(const Node& node) {
  for (const auto& [op_type, op] : kNames) {
    if (node.Is(op_type)) return op;
  }
  Fail(TENON_UNSUPPORTED, node.op_type, " is not a binary operator");
}

}  // namespace tenon::sdk
