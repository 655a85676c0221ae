#include "tenon/sdk/patterns/quantized_unit.h"

#include <algorithm>

#include "tenon/sdk/ops/matmul.h"
#include "tenon/sdk/ops/window.h"

namespace tenon::sdk {
namespace {

constexpr const char* kReluAttribute = "#relu";

bool HasConstantOperands(const Graph& graph, const Node& node) {
  return std::all_of(node.inputs.begin() + 1, node.inputs.end(), [&](ValueId input) {
    return input == kNoValue || graph.values[input].constant;
  });
}

// The node that alone needs a node's only result.
NodeId OnlyUser(const Graph& graph, const Wiring& wiring, NodeId id) {
  const std::vector<ValueId>& outputs = graph.nodes[id].outputs;
  if (outputs.size() != 1 || outputs[0] == kNoValue || wiring.is_output[outputs[0]]) return kNoNode;
  const std::vector<NodeId>& users = wiring.users[outputs[0]];
  return !users.empty() && users.front() == users.back() ? users.front() : kNoNode;
}

std::optional<QuantizedUnit> MatchUnit(const Graph& graph, const Wiring& wiring, NodeId head) {
  const auto is_conversion = [&](NodeId id, std::string_view op_type) {
    return id != kNoNode && graph.nodes[id].Is(op_type) &&
           IsConstantConversion(graph, graph.nodes[id]);
  };
  QuantizedUnit unit{head, {}, kNoNode, OnlyUser(graph, wiring, head)};
  if (unit.quantizer == kNoNode || IsConstantConversion(graph, graph.nodes[head]))
    return std::nullopt;
  const Node& next = graph.nodes[unit.quantizer];
  if ((next.Is("Relu") || next.Is("Clip")) && HasConstantOperands(graph, next)) {
    unit.activation = unit.quantizer;
    unit.quantizer = OnlyUser(graph, wiring, unit.activation);
  }
  if (!is_conversion(unit.quantizer, "QuantizeLinear")) return std::nullopt;
  for (const ValueId input : graph.nodes[head].inputs) {
    const bool is_float =
        input != kNoValue && !Contains(kIntegers, graph.values[input].type.element_type);
    const NodeId producer = is_float ? wiring.producer[input] : kNoNode;
    if (is_float &&
        (!is_conversion(producer, "DequantizeLinear") || OnlyUser(graph, wiring, producer) != head))
      return std::nullopt;
    unit.dequantizers.push_back(producer);
  }
  if (unit.dequantizers.empty() || unit.dequantizers[0] == kNoNode) return std::nullopt;
  return unit;
}

const Weight& ConstantOf(const Graph& graph, const Node& node, size_t input) {
  return graph.values[node.inputs[input]].constant;
}

// Whether it converts 8-bit integers, with one scale or else one for each index of `axis`.
bool IsPlainConversion(const Graph& graph, const Node& node, std::optional<int64_t> axis = {}) {
  return node.Input(2) != kNoValue &&
         Contains(SetOf(TENON_INT8, TENON_UINT8), ConstantOf(graph, node, 2).type()) &&
         ConstantOf(graph, node, 1).type() == TENON_FLOAT32 && node.Int("block_size", 0) == 0 &&
         (ConstantOf(graph, node, 1).byte_count() == sizeof(float) || node.Int("axis", 1) == axis);
}

// Whether a convolution or product has an integer form with the weights that `w` converts.
bool SuitsWeights(const Graph& graph, const Node& node, const Node& w) {
  const bool is_conv = node.Is("Conv");
  const GemmAttributes gemm(node);
  const int64_t axis = is_conv || gemm.transpose_b ? 0 : 1;
  const Shape weights = ConstantOf(graph, w, 0) ? ConstantOf(graph, w, 0).shape() : Shape{};
  if (!(is_conv || node.Is("MatMul") || node.Is("Gemm")) || gemm.alpha != 1 || gemm.beta != 1 ||
      gemm.transpose_a || !IsPlainConversion(graph, w, axis) ||
      (is_conv ? weights.size() < 3 : weights.size() != 2))
    return false;
  const bool is_depthwise = weights[1] == 1 && weights[0] == ConvGroups(node);
  return (ConvGroups(node) == 1 || is_depthwise) &&
         (node.Input(2) == kNoValue ||
          graph.values[node.inputs[2]].type.shape == Shape{weights[axis]});
}

// The operator on integers that does what a unit does, if there is one. Its bias stays a float.
std::optional<Node> IntegerNode(const Graph& graph, const QuantizedUnit& unit) {
  Node node = graph.nodes[unit.head];
  if (unit.dequantizers.size() < 2 || unit.dequantizers[1] == kNoNode) return std::nullopt;
  if (unit.activation != kNoNode && !graph.nodes[unit.activation].Is("Relu")) return std::nullopt;
  const Node& x = graph.nodes[unit.dequantizers[0]];
  const Node& w = graph.nodes[unit.dequantizers[1]];
  const Node& y = graph.nodes[unit.quantizer];
  const bool is_sum = node.Is("Add") && node.version >= 7;
  const bool is_conv = node.Is("Conv");
  if (!IsPlainConversion(graph, x) || !IsPlainConversion(graph, y) ||
      !(is_sum ? IsPlainConversion(graph, w) : SuitsWeights(graph, node, w)))
    return std::nullopt;
  if (is_sum) node.domain = "com.microsoft";
  node.op_type = is_sum ? "QLinearAdd" : is_conv ? "QLinearConv" : "QLinearMatMul";
  node.version = 21;
  node.inputs = {x.inputs[0], x.inputs[1], x.inputs[2], w.inputs[0],  w.inputs[1],
                 w.inputs[2], y.inputs[1], y.inputs[2], node.Input(2)};
  node.outputs = y.outputs;
  node.attributes.push_back(
      {kReluAttribute, std::vector<int64_t>{unit.activation != kNoNode ? 1 : 0}});
  return node;
}

}  // namespace

std::vector<NodeId> QuantizedUnit::Nodes() const {
  std::vector<NodeId> nodes = dequantizers;
  nodes.insert(nodes.end(), {head, activation, quantizer});
  std::erase(nodes, kNoNode);
  return nodes;
}

bool IsConstantConversion(const Graph& graph, const Node& node) {
  return (node.Is("QuantizeLinear") || node.Is("DequantizeLinear")) &&
         HasConstantOperands(graph, node);
}

std::vector<QuantizedUnit> MatchQuantizedUnits(const Graph& graph, const Wiring& wiring) {
  std::vector<QuantizedUnit> units;
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    if (std::optional<QuantizedUnit> unit = MatchUnit(graph, wiring, id))
      units.push_back(std::move(*unit));
  }
  return units;
}

void FuseQuantizedUnits(Graph& graph, const std::function<bool(const Node&)>& takes) {
  if (std::ranges::none_of(graph.nodes, [](const Node& node) { return node.Is("QuantizeLinear"); }))
    return;
  for (const QuantizedUnit& unit : MatchQuantizedUnits(graph, Wiring(graph))) {
    std::optional<Node> fused = IntegerNode(graph, unit);
    if (!fused || (takes && !takes(*fused))) continue;
    graph.nodes[unit.quantizer] = std::move(*fused);
    for (const NodeId id :
         {unit.dequantizers[0], unit.dequantizers[1], unit.head, unit.activation}) {
      if (id != kNoNode) graph.nodes[id].outputs.clear();
    }
  }
  std::erase_if(graph.nodes, [](const Node& node) { return node.outputs.empty(); });
}

bool IsFusedUnit(const Node& node) { return node.Find<int64_t>(kReluAttribute) != nullptr; }

bool HasFusedRelu(const Node& node) { return node.Int(kReluAttribute, 0) != 0; }

}  // namespace tenon::sdk
