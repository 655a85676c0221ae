#include "tenon/sdk/stage.h"

#include <algorithm>
#include <cstring>

namespace tenon::sdk {
namespace {

// Patterns compare scalar constants, so these are read even if they decide no shape.
constexpr size_t kMaxScalarBytes = 8;

constexpr Operator kUndefined{
    .infer = [](const Call& call) { return Outputs(call.node.outputs.size()); }};

const Operator& DefinitionOf(const Node& node) {
  const Operator* op = FindOperator(node);
  return op != nullptr ? *op : kUndefined;
}

// Whether the node is integer arithmetic on operands for which `is_known` holds.
template <class IsKnown>
bool CanEvaluate(const Graph& graph, const Node& node, const IsKnown& is_known) {
  const Operator& op = DefinitionOf(node);
  if (op.reads_only_shapes) return true;
  const auto is_integer = [&](ValueId value) {
    return Contains(SetOf(TENON_INT32, TENON_INT64, TENON_BOOL),
                    graph.values[value].type.element_type);
  };
  return op.evaluate != nullptr && node.outputs.size() == 1 && node.outputs[0] != kNoValue &&
         is_integer(node.outputs[0]) &&
         std::all_of(node.inputs.begin(), node.inputs.end(), [&](ValueId input) {
           return input == kNoValue || (is_integer(input) && is_known(input));
         });
}

}  // namespace

void InferNode(const Operator& op, const Node& node, std::span<TensorInfo> values) {
  Outputs outputs = op.infer({node, values});
  Require(outputs.size() >= node.outputs.size(), "it has ", node.outputs.size(),
          " outputs, expected ", outputs.size());
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    ElementCount(outputs[i].shape);
    if (node.outputs[i] != kNoValue) values[node.outputs[i]] = std::move(outputs[i]);
  }
}

std::vector<Stage> Stage::Split(const Context& context, Graph graph) {
  Wiring wiring(graph);
  std::vector<Stage> stages;
  std::vector<NodeId> nodes;
  std::vector<bool> evaluable(graph.values.size());
  const auto is_in_stage = [&](ValueId value) {
    return !nodes.empty() && wiring.producer[value] >= nodes.front();
  };
  const auto is_known = [&](ValueId value) {
    return graph.values[value].constant || (is_in_stage(value) && evaluable[value]);
  };
  const auto finish = [&] {
    stages.push_back(Stage(context, Extract(graph, wiring, nodes)));
    nodes.clear();
  };

  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    const Node& node = graph.nodes[id];
    const Operator& op = DefinitionOf(node);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const ValueId input = node.inputs[i];
      if (op.IsShapeOperand(i) && input != kNoValue && is_in_stage(input) && !evaluable[input]) {
        finish();
      }
    }
    nodes.push_back(id);
    if (CanEvaluate(graph, node, is_known)) evaluable[node.outputs.at(0)] = true;
    if (&op == &kUndefined && id + 1 < std::ssize(graph.nodes)) finish();
  }
  if (stages.empty()) {  // The usual case, which needs no copy.
    Subgraph whole{{}, graph.inputs, graph.outputs};
    whole.graph = std::move(graph);
    stages.push_back(Stage(context, std::move(whole), std::move(wiring)));
  } else {
    finish();
  }
  return stages;
}

Stage::Stage(const Context& context, Subgraph subgraph, std::optional<Wiring> wiring)
    : subgraph_(std::move(subgraph)),
      wiring_(wiring ? std::move(*wiring) : Wiring(graph())),
      evaluated_(graph().nodes.size()),
      decides_shape_(graph().values.size()),
      constants_(graph().values.size()) {
  for (const Node& node : graph().nodes) operators_.push_back(&DefinitionOf(node));

  // Split has made sure that whatever decides a shape here can be evaluated.
  for (size_t id = graph().nodes.size(); id-- > 0;) {
    const Node& node = graph().nodes[id];
    const Operator& op = *operators_[id];
    const bool is_needed = node.Output(0) != kNoValue && decides_shape_[node.outputs[0]];
    evaluated_[id] = is_needed || op.reads_only_shapes;
    if (op.reads_only_shapes) continue;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] == kNoValue) continue;
      if (is_needed || op.IsShapeOperand(i)) decides_shape_[node.inputs[i]] = true;
    }
  }

  for (size_t id = 0; id < constants_.size(); ++id) {
    const Weight& weight = graph().values[id].constant;
    if (!weight) continue;
    TensorInfo& info = constants_[id] = {weight.type(), weight.shape()};
    if (info.type == TENON_STRING || ElementSize(info.type) == 0) continue;
    if (weight.byte_count() <= kMaxScalarBytes ||
        (decides_shape_[id] && info.count() <= kMaxEvaluatedElements)) {
      info.SetBytes(weight.Borrow(context));
    }
  }
}

std::pmr::vector<int64_t> Stage::KeyOf(std::span<const tenon_tensor> inputs,
                                       std::pmr::memory_resource* memory) const {
  std::pmr::vector<int64_t> key(memory);
  key.reserve(6 * inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const tenon_tensor& input = inputs[i];
    const Dims dims(input.dims, input.rank);
    key.push_back(input.element_type);
    key.push_back(std::ssize(dims));
    key.insert(key.end(), dims.begin(), dims.end());
    if (!decides_shape_[graph().inputs[i]] || ElementCount(dims) > kMaxEvaluatedElements) continue;
    const size_t byte_count = ByteCount(input.element_type, dims);
    const size_t end = key.size();
    key.resize(end + (byte_count + sizeof(int64_t) - 1) / sizeof(int64_t));
    if (byte_count != 0) std::memcpy(&key[end], input.data, byte_count);
  }
  return key;
}

std::vector<TensorInfo> Stage::Specialize(std::span<const tenon_tensor> inputs) const {
  std::vector<TensorInfo> values = constants_;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const tenon_tensor& input = inputs[i];
    const ValueId id = graph().inputs[i];
    TensorInfo& info = values[id] = {input.element_type, {input.dims, input.dims + input.rank}};
    if (decides_shape_[id] && info.count() <= kMaxEvaluatedElements) info.SetBytes(input.data);
  }
  for (size_t id = 0; id < graph().nodes.size(); ++id) {
    const Node& node = graph().nodes[id];
    const Operator& op = *operators_[id];
    AtNode(node, [&] {
      InferNode(op, node, values);
      if (!evaluated_[id]) return;
      TensorInfo& output = values[node.outputs[0]];
      if (output.count() > kMaxEvaluatedElements) {
        Fail(TENON_UNSUPPORTED, "a shape depends on its ", output.count(),
             " elements; the limit is ", kMaxEvaluatedElements);
      }
      output.SetInts(op.evaluate({node, values}, output));
    });
  }
  return values;
}

}  // namespace tenon::sdk
