#include "units.h"

#include <algorithm>

namespace simulated {
namespace {

namespace sdk = tenon::sdk;

struct Judge {
  const sdk::Value& Input(const sdk::Node& node, size_t index) const {
    return graph.values[node.inputs[index]];
  }

  // A conversion of activations: int8, with one float32 scale.
  bool IsPlain(const sdk::Node& node) const {
    if (!sdk::IsConstantConversion(graph, node) || Input(node, 0).constant) return false;
    const sdk::ElementType from = Input(node, 0).type.element_type;
    const sdk::ElementType to = graph.values[node.outputs[0]].type.element_type;
    return Input(node, 1).constant.type() == TENON_FLOAT32 &&
           Input(node, 1).constant.byte_count() == sizeof(float) &&
           std::min(from, to) == TENON_FLOAT32 && std::max(from, to) == TENON_INT8;
  }

  // Symmetric, with one scale or one for each position along `axis`.
  bool IsWeight(const sdk::Node& node, sdk::ElementType type, int64_t axis) const {
    const sdk::Weight& weight = Input(node, 0).constant;
    const sdk::Weight& scale = Input(node, 1).constant;
    if (!weight || weight.type() != type || scale.type() != TENON_FLOAT32 ||
        node.Int("block_size", 0) != 0)
      return false;
    if (scale.byte_count() != sizeof(float) && node.Int("axis", 1) != axis) return false;
    if (node.Input(2) == sdk::kNoValue) return true;
    const sdk::Weight& zero = Input(node, 2).constant;
    return std::string_view(static_cast<const char*>(zero.Borrow(context)), zero.byte_count())
               .find_first_not_of('\0') == std::string_view::npos;
  }

  std::string ProductObjection(const sdk::QuantizedUnit& unit) const {
    const sdk::Node& head = graph.nodes[unit.head];
    const sdk::Node& weights = graph.nodes[unit.dequantizers[1]];
    const int64_t output_axis = head.Is("Gemm") && head.Int("transB", 0) == 0 ? 1 : 0;
    if (!IsWeight(weights, TENON_INT8, output_axis))
      return "its weights are not constant, symmetric int8";
    const sdk::Shape shape = Input(weights, 0).constant.shape();
    if (shape.size() != (head.Is("Gemm") ? 2 : 4)) return "it does not have two spatial axes";
    if (sdk::ElementCount(shape) > 65536 * shape[output_axis])
      return "its sums could overflow int32";
    if (head.Int("transA", 0) != 0 || head.Float("alpha", 1) != 1 || head.Float("beta", 1) != 1)
      return "it scales or transposes its input";
    if (head.Input(2) == sdk::kNoValue) return "";
    const sdk::Node& bias = graph.nodes[unit.dequantizers[2]];
    return IsWeight(bias, TENON_INT32, 0) &&
                   Input(bias, 0).constant.shape() == sdk::Shape{shape[output_axis]}
               ? ""
               : "its bias is not one int32 per output";
  }

  std::string Objection(const sdk::QuantizedUnit& unit) const {
    const sdk::Node& head = graph.nodes[unit.head];
    const bool is_product = head.Is("Conv") || head.Is("Gemm");
    const bool is_pool = head.Is("MaxPool") || head.Is("GlobalAveragePool");
    if (!is_product && !is_pool && !head.Is("Add") && !head.Is("Relu") && !head.Is("Flatten"))
      return "the accelerator has no " + head.op_type;
    if (unit.activation != sdk::kNoNode && !graph.nodes[unit.activation].Is("Relu"))
      return "the accelerator has no Clip";
    const sdk::NodeId last_activation =
        is_product ? unit.dequantizers[0] : unit.dequantizers.back();
    for (const sdk::NodeId id : {unit.dequantizers[0], last_activation, unit.quantizer}) {
      if (id == sdk::kNoNode || !IsPlain(graph.nodes[id]))
        return "its activations are not int8 with one scale";
    }
    const sdk::Type& first = Input(head, 0).type;
    if (is_pool && first.has_rank && first.shape.size() != 4)
      return "it does not have two spatial axes";
    return is_product ? ProductObjection(unit) : "";
  }

  const sdk::Context& context;
  const sdk::Graph& graph;
};

}  // namespace

std::vector<sdk::Verdict> JudgeNodes(const sdk::Context& context, const sdk::Graph& graph,
                                     const std::vector<bool>& is_offered) {
  const Judge judge{context, graph};
  const sdk::Wiring wiring(graph);
  std::vector verdicts(graph.nodes.size(), sdk::Verdict::Decline("it is not part of an int8 unit"));
  for (const sdk::QuantizedUnit& unit : sdk::MatchQuantizedUnits(graph, wiring)) {
    const std::vector<sdk::NodeId> nodes = unit.Nodes();
    const bool is_whole =
        std::ranges::all_of(nodes, [&](sdk::NodeId id) { return is_offered[id]; });
    const std::string objection =
        is_whole ? judge.Objection(unit) : "another provider has a part of its unit";
    for (const sdk::NodeId id : nodes) {
      verdicts[id] = objection.empty() ? sdk::Verdict::Accept(unit.head + 1)
                                       : sdk::Verdict::Decline(objection);
    }
  }
  const auto is_in_unit = [&](sdk::NodeId id) {
    return id != sdk::kNoNode && verdicts[id].group != 0;
  };
  for (size_t id = 0; id < graph.nodes.size(); ++id) {
    const sdk::Node& node = graph.nodes[id];
    if (verdicts[id].accepted || !judge.IsPlain(node)) continue;
    const bool is_beside = node.Is("QuantizeLinear")
                               ? std::ranges::any_of(wiring.users[node.outputs[0]], is_in_unit)
                               : is_in_unit(wiring.producer[node.inputs[0]]);
    if (is_beside) verdicts[id] = sdk::Verdict::Accept();
  }
  return verdicts;
}

}  // namespace simulated
