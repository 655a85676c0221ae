#include "frontends/cli/model_nodes.h"

#include <algorithm>

#include "frontends/cli/printing.h"

namespace tenon::cli {

ModelNodes::ModelNodes(const std::string& model, const Names& inputs, const Names& outputs) {
  static const std::set<std::string> kKeepValues{"Cast",      "Concat",   "Expand", "Flatten",
                                                 "Identity",  "Reshape",  "Slice",  "Squeeze",
                                                 "Transpose", "Unsqueeze"};
  // For each value that depends on an input: the input whose elements it holds, or "".
  std::map<std::string, std::string> origins;
  for (const std::string& input : inputs) origins[input] = input;
  for (const Json& entry : Json::parse(ListNodes(model))) {
    Node node{entry["node"], entry["op"], entry["inputs"], entry["outputs"]};
    const auto origin_of = [&](size_t index) {
      return index < node.inputs.size() && origins.contains(node.inputs[index])
                 ? origins[node.inputs[index]]
                 : "";
    };
    if (entry.contains("index_limit") && !origin_of(1).empty()) {
      int64_t& limit = index_limits_.try_emplace(origin_of(1), INT64_MAX).first->second;
      limit = std::min(limit, entry["index_limit"].get<int64_t>());
    }
    const std::string origin = kKeepValues.contains(node.op) ? origin_of(0) : "";
    std::erase_if(node.inputs, [&](const std::string& name) { return !origins.contains(name); });
    std::erase(node.outputs, "");
    if (node.inputs.empty()) continue;
    for (const std::string& input : node.inputs) users_.emplace(input, nodes_.size());
    for (const std::string& output : node.outputs) {
      origins[output] = origin;
      producers_[output] = nodes_.size();
    }
    nodes_.push_back(std::move(node));
  }
  for (const std::string& output : outputs) users_.emplace(output, nodes_.size());
}

Names ModelNodes::InputsOf(const NodeSet& part) const {
  std::set<std::string> inputs;
  for (const size_t node : part) {
    for (const std::string& input : nodes_[node].inputs) {
      if (!producers_.contains(input) || !part.contains(producers_.at(input))) inputs.insert(input);
    }
  }
  return {inputs.begin(), inputs.end()};
}

Names ModelNodes::OutputsOf(const NodeSet& part) const {
  Names outputs;
  for (const size_t node : part) {
    for (const std::string& output : nodes_[node].outputs) {
      const auto [first, last] = users_.equal_range(output);
      if (std::any_of(first, last, [&](const auto& user) { return !part.contains(user.second); }))
        outputs.push_back(output);
    }
  }
  return outputs;
}

std::vector<size_t> ModelNodes::Ancestors(size_t node) const {
  std::vector<size_t> ancestors;
  for (NodeSet pending{node}; !pending.empty();) {
    const size_t next = pending.extract(std::prev(pending.end())).value();
    if (next != node) ancestors.push_back(next);
    for (const std::string& input : nodes_[next].inputs) {
      if (producers_.contains(input)) pending.insert(producers_.at(input));
    }
  }
  return ancestors;
}

}  // namespace tenon::cli
