#ifndef TENON_FRONTENDS_CLI_MODEL_NODES_H_
#define TENON_FRONTENDS_CLI_MODEL_NODES_H_

#include <map>
#include <set>
#include <string>
#include <vector>

namespace tenon::cli {

using Names = std::vector<std::string>;
using NodeSet = std::set<size_t>;

// The nodes of a model that depend on its inputs, in a valid order, and the values between them.
class ModelNodes {
 public:
  struct Node {
    std::string name;
    std::string op;
    Names inputs;  // Without the constant ones.
    Names outputs;
  };

  ModelNodes(const std::string& model, const Names& inputs, const Names& outputs);

  const std::vector<Node>& nodes() const { return nodes_; }
  // For an input that indexes constant tables, the size of the smallest.
  const std::map<std::string, int64_t>& index_limits() const { return index_limits_; }

  // What these nodes read from outside, and what the rest of the model needs of them.
  Names InputsOf(const NodeSet& part) const;
  Names OutputsOf(const NodeSet& part) const;
  // The nodes that `node` depends on, the nearest first.
  std::vector<size_t> Ancestors(size_t node) const;

 private:
  std::vector<Node> nodes_;
  std::map<std::string, size_t> producers_;
  std::multimap<std::string, size_t> users_;  // The model's outputs are used by no real node.
  std::map<std::string, int64_t> index_limits_;
};

}  // namespace tenon::cli

#endif  // TENON_FRONTENDS_CLI_MODEL_NODES_H_
