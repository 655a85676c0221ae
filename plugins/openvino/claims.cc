#include "plugins/openvino/claims.h"

#include <algorithm>

#include "tenon/sdk/operator.h"
#include "tenon/sdk/wiring.h"

namespace tenon::openvino {
namespace {

bool IsTested(const sdk::Node& node) {
  constexpr std::string_view kOperators =
      " Abs Add And AveragePool BatchNormalization Cast Ceil Clip Concat ConstantOfShape Conv"
      " ConvTranspose Div Equal Erf Exp Expand Flatten Floor Gather GatherElements GatherND Gelu "
      "Gemm"
      " GlobalAveragePool GlobalMaxPool Greater GreaterOrEqual HardSigmoid HardSwish Identity"
      " InstanceNormalization IsNaN LayerNormalization LeakyRelu Less LessOrEqual Log MatMul Max "
      "MaxPool Min"
      " Mul Neg Not Or Pow Reciprocal ReduceMax ReduceMean ReduceMin ReduceSum Relu Reshape "
      "Resize"
      " Shape Sigmoid Size Slice Softmax Split Sqrt Squeeze Sub Sum Tanh Transpose Unsqueeze Where "
      "Xor ";
  return kOperators.find(sdk::StrCat(" ", node.op_type, " ")) != std::string_view::npos;
}

// Where OpenVINO's result is known to differ from ONNX's, or "".
std::string KnownFault(const sdk::Graph& graph, const sdk::Wiring& wiring, const sdk::Node& node) {
  const sdk::Type& x = graph.values[node.inputs[0]].type;
  if ((node.Is("Exp") || node.op_type.starts_with("Greater")) && x.element_type == TENON_FLOAT32)
    return "OpenVINO loses NaN in it";
  if (node.Is("Softmax")) {
    // Splitting attention would cost most of the speed, and there the values carry a NaN on.
    const std::vector<sdk::NodeId>& users = wiring.users[node.outputs[0]];
    const bool is_attention = users.size() == 1 && graph.nodes[users[0]].Is("MatMul") &&
                              !wiring.is_output[node.outputs[0]] &&
                              (!x.has_rank || x.shape.size() >= 3);
    return is_attention ? "" : "OpenVINO loses NaN in it";
  }
  if (node.Is("ReduceMax") || node.Is("ReduceMin")) {
    const bool has_elements =
        x.has_rank && std::ranges::all_of(x.shape, [](int64_t size) { return size > 0; });
    return has_elements ? "" : "its input may be empty, for which OpenVINO gives no infinity";
  }
  if (node.Is("AveragePool") && node.Int("ceil_mode", 0) != 0 &&
      node.Int("count_include_pad", 0) != 0)
    return "OpenVINO counts other padding under ceil_mode";
  for (size_t i = 1; node.Is("LayerNormalization") && i < node.inputs.size(); ++i) {
    if (node.inputs[i] == sdk::kNoValue) continue;
    const sdk::Shape& shape = graph.values[node.inputs[i]].type.shape;
    const int64_t axis = node.Int("axis", -1);
    const int64_t outer = std::ssize(shape) + axis - (axis < 0 ? 0 : std::ssize(x.shape));
    if (std::any_of(shape.begin(), shape.begin() + std::clamp<int64_t>(outer, 0, std::ssize(shape)),
                    [](int64_t size) { return size != 1; }))
      return "OpenVINO takes no scale or bias that varies from row to row";
  }
  if (node.Is("Resize")) {
    const bool aligns_scaled =
        node.String("coordinate_transformation_mode", "") == "align_corners" &&
        node.Input(3) == sdk::kNoValue;
    const bool is_plain = node.Int("antialias", 0) == 0 && node.Int("exclude_outside", 0) == 0 &&
                          node.String("keep_aspect_ratio_policy", "stretch") == "stretch";
    if (aligns_scaled || !is_plain) return "OpenVINO resizes differently with these attributes";
  }
  return "";
}

// OpenVINO narrows int64 to 32 bits, and does some integer arithmetic in float32. That is exact for
// shapes, and for the indices that are built from them.
class Judge {
 public:
  Judge(const sdk::Context& context, const sdk::Graph& graph)
      : context_(context), graph_(graph), wiring_(graph), is_small_(graph.values.size()) {}

  // Call it for each node in turn.
  std::string Objection(const sdk::Node& node) {
    const sdk::Operator* op = sdk::FindOperator(node);
    if (op == nullptr || !IsTested(node))
      return sdk::StrCat(node.op_type, " is not among the operators tested with OpenVINO");
    const bool is_exact = FollowIntegers(*op, node);
    for (const auto* values : {&node.inputs, &node.outputs}) {
      for (const sdk::ValueId id : *values) {
        if (id == sdk::kNoValue || IsInteger(id) || TypeOf(id) == TENON_FLOAT32 ||
            TypeOf(id) == TENON_BOOL)
          continue;
        return sdk::StrCat("OpenVINO is not tested on ", sdk::TypeName(TypeOf(id)));
      }
    }
    return is_exact ? KnownFault(graph_, wiring_, node) : "OpenVINO is not exact on large integers";
  }

 private:
  // Whether all integers that the node computes with are small. If so, its results count as such.
  bool FollowIntegers(const sdk::Operator& op, const sdk::Node& node) {
    bool reads_floats = false;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const sdk::ValueId id = node.inputs[i];
      const bool is_position = op.reads_only_shapes || op.IsShapeOperand(i) ||
                               (node.op_type.starts_with("Gather") && i == 1);
      if (id == sdk::kNoValue || is_position || TypeOf(id) == TENON_BOOL || IsSmall(id)) continue;
      if (IsInteger(id)) return false;
      reads_floats = true;
    }
    for (const sdk::ValueId id : node.outputs) {
      if (id == sdk::kNoValue || !IsInteger(id)) continue;
      if (reads_floats) return false;
      is_small_[id] = true;
    }
    return true;
  }
  sdk::ElementType TypeOf(sdk::ValueId id) const { return graph_.values[id].type.element_type; }
  bool IsInteger(sdk::ValueId id) const {
    return TypeOf(id) == TENON_INT64 || TypeOf(id) == TENON_INT32;
  }

  bool IsSmall(sdk::ValueId id) const {
    constexpr size_t kMaxBytesToRead = 1 << 16;
    const sdk::Weight& weight = graph_.values[id].constant;
    if (!weight || !IsInteger(id) || weight.byte_count() > kMaxBytesToRead) return is_small_[id];
    sdk::TensorInfo info{weight.type(), weight.shape()};
    info.SetBytes(weight.Borrow(context_));
    return std::ranges::all_of(
        info.Ints(), [](int64_t number) { return number > -(1 << 24) && number < (1 << 24); });
  }

  const sdk::Context& context_;
  const sdk::Graph& graph_;
  sdk::Wiring wiring_;
  std::vector<bool> is_small_;
};

}  // namespace

std::vector<sdk::Verdict> JudgeNodes(const sdk::Context& context, const sdk::Graph& graph) {
  Judge judge(context, graph);
  std::vector<sdk::Verdict> verdicts;
  for (const sdk::Node& node : graph.nodes) {
    const std::string objection = judge.Objection(node);
    verdicts.push_back(objection.empty() ? sdk::Verdict::Accept()
                                         : sdk::Verdict::Decline(objection));
  }
  return verdicts;
}

}  // namespace tenon::openvino
