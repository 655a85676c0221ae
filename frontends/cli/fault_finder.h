#ifndef TENON_FRONTENDS_CLI_FAULT_FINDER_H_
#define TENON_FRONTENDS_CLI_FAULT_FINDER_H_

#include <filesystem>
#include <optional>

#include "frontends/cli/model_nodes.h"
#include "tenon/api/tenon.hpp"

namespace tenon::cli {

struct Fault {
  size_t node;
  std::string difference;
  NodeSet part;  // The fewest nodes found that show it.
};

// Narrows a difference from cpu down to one node, by running parts of the model on cpu's values.
class FaultFinder {
 public:
  FaultFinder(std::filesystem::path model, const ModelNodes& nodes, SessionOptions options,
              const std::vector<Input>& inputs);

  // Nothing if no part shows a difference.
  std::optional<Fault> Find() const;
  // Writes a part with its inputs and cpu's outputs, as ONNX lays out a test case.
  void WriteCase(const NodeSet& part, const std::filesystem::path& folder) const;

 private:
  NodeSet FirstNodes(size_t count) const;
  std::vector<Output> RunPart(const NodeSet& part, const Names& outputs,
                              const SessionOptions& options) const;
  // The node with the first of these outputs that differs. A failure counts against the last node.
  std::optional<Fault> Check(const NodeSet& part, const Names& outputs) const;
  std::optional<Fault> Check(const NodeSet& part) const {
    return Check(part, nodes_.OutputsOf(part));
  }
  std::optional<Fault> Bisect() const;
  Fault Shrink(Fault fault) const;

  std::filesystem::path model_;
  const ModelNodes& nodes_;
  SessionOptions options_;
  Names computed_;
  std::map<std::string, Output> references_;
  std::map<std::string, Input> values_;  // The references and the model's inputs.
};

// cpu by itself, one node at a time.
SessionOptions ReferenceOptions(const SessionOptions& options);

}  // namespace tenon::cli

#endif  // TENON_FRONTENDS_CLI_FAULT_FINDER_H_
