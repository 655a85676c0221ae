// Quantised models spell an integer operator as DequantizeLinear -> operator -> QuantizeLinear. The
// host gives each operator DequantizeLinear nodes of its own, so units never overlap.
#ifndef TENON_SDK_PATTERNS_QUANTIZED_UNIT_H_
#define TENON_SDK_PATTERNS_QUANTIZED_UNIT_H_

#include <functional>
#include <optional>
#include <vector>

#include "tenon/sdk/wiring.h"

namespace tenon::sdk {

struct QuantizedUnit {
  // All of its nodes. Accept them as one group.
  std::vector<NodeId> Nodes() const;

  NodeId head;
  // For each input of the head, its DequantizeLinear, or kNoNode if that input is no float.
  std::vector<NodeId> dequantizers;
  NodeId activation = kNoNode;  // A Relu or Clip between the head and the QuantizeLinear.
  NodeId quantizer;
};

// The units of a graph, in its order. Their scales and zero points are constants, and nothing else
// needs the floats within them.
std::vector<QuantizedUnit> MatchQuantizedUnits(const Graph& graph, const Wiring& wiring);

// Turns each unit around a convolution, product or sum into one QLinearConv, QLinearMatMul or
// QLinearAdd, if `takes` that node or is empty. It keeps the head's attributes, and as input 8 its
// float bias.
void FuseQuantizedUnits(Graph& graph, const std::function<bool(const Node&)>& takes = {});
bool IsFusedUnit(const Node& node);
bool HasFusedRelu(const Node& node);

// Whether it is a QuantizeLinear or DequantizeLinear with constant parameters.
bool IsConstantConversion(const Graph& graph, const Node& node);

}  // namespace tenon::sdk

#endif  // TENON_SDK_PATTERNS_QUANTIZED_UNIT_H_
