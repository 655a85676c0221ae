#include "tenon/sdk/patterns/quantized_unit.h"

#include <algorithm>

namespace tenon::sdk {
namespace {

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

}  // namespace tenon::sdk
