#include "core/partition/placement.h"

#include <algorithm>
#include <set>

#include "core/graph/model.h"
#include "core/partition/copies.h"

namespace tenon::core {
namespace {

bool IsCoreOperator(const sdk::Graph& graph, const sdk::Node& node) {
  constexpr std::string_view kOperators[] = {"ConcatFromSequence",
                                             "If",
                                             "Loop",
                                             "Optional",
                                             "OptionalGetElement",
                                             "OptionalHasElement",
                                             "Scan",
                                             "SequenceAt",
                                             "SequenceConstruct",
                                             "SequenceEmpty",
                                             "SequenceErase",
                                             "SequenceInsert",
                                             "SequenceLength",
                                             "SplitToSequence"};
  if (node.domain == "ai.onnx.ml") {
    return node.op_type == "CastMap" || node.op_type == "DictVectorizer" ||
           node.op_type == "ZipMap";
  }
  if (node.Is("Identity")) return graph.values[node.inputs[0]].type.kind > TENON_KIND_TENSOR;
  return node.domain.empty() && std::ranges::binary_search(kOperators, node.op_type);
}

}  // namespace

void AppendReports(std::vector<NodeReport>& reports, std::vector<NodeReport> more) {
  if (more.empty()) return;
  const auto first_node = static_cast<sdk::NodeId>(reports.size());
  const size_t first_partition =
      reports.empty()
          ? 0
          : std::ranges::max_element(reports, {}, &NodeReport::partition)->partition + 1;
  for (NodeReport& node : more) {
    node.partition += first_partition;
    for (sdk::NodeId& source : node.sources) source += first_node;
    reports.push_back(std::move(node));
  }
}

Placement::Placement(Context& context, const sdk::Graph& graph,
                     std::span<Provider* const> candidates)
    : graph_(graph),
      candidates_(candidates),
      assignments_(graph.nodes.size()),
      declined_(graph.nodes.size()) {
  std::vector<bool> offered(graph.nodes.size());
  for (size_t id = 0; id < offered.size(); ++id) {
    if (IsCoreOperator(graph, graph.nodes[id])) {
      assignments_[id] = {kCore};
    } else if (graph.nodes[id].Find<int64_t>(kBodiesAttribute) != nullptr) {
      declined_[id].emplace_back("core", "only If, Loop and Scan may hold a graph");
    } else {
      offered[id] = true;
    }
  }
  Offer(context, 0, std::move(offered));
}

void Placement::Offer(Context& context, size_t first_candidate, std::vector<bool> offered) {
  for (size_t index = first_candidate; index < candidates_.size(); ++index) {
    if (std::ranges::find(offered, true) == offered.end()) return;
    Provider& provider = *candidates_[index];
    std::vector<Claim> claims = provider.ClaimNodes(context, graph_, offered);
    // A provider numbers its groups afresh each time, so each gets the id of its first node.
    std::map<uint32_t, uint32_t> groups{{0, 0}};
    for (uint32_t id = 0; id < claims.size(); ++id) {
      if (!offered[id]) continue;
      if (claims[id].accepted) {
        assignments_[id] = {static_cast<int>(index),
                            groups.try_emplace(claims[id].group, id + 1).first->second};
        offered[id] = false;
      } else {
        declined_[id].emplace_back(provider.name(), std::move(claims[id].reason));
      }
    }
  }
}

std::vector<sdk::NodeId> Placement::Unplaced() const {
  std::vector<sdk::NodeId> nodes;
  for (sdk::NodeId id = 0; id < std::ssize(assignments_); ++id) {
    if (assignments_[id].provider == kNoProvider) nodes.push_back(id);
  }
  return nodes;
}

void Placement::RequireComplete() const {
  const std::vector<sdk::NodeId> unplaced = Unplaced();
  if (unplaced.empty()) return;
  std::vector<std::string> reasons;
  for (const auto& [provider, reason] : declined_[unplaced[0]])
    reasons.push_back(sdk::StrCat(provider, ": ", reason));
  std::string message = sdk::StrCat("no provider supports ", graph_.nodes[unplaced[0]].Text(), "; ",
                                    sdk::Join(reasons, "; "));
  if (unplaced.size() > 1) {
    std::set<std::string> ops;
    for (const sdk::NodeId id : unplaced) ops.insert(graph_.nodes[id].QualifiedOp());
    message +=
        sdk::StrCat(". In all, ", unplaced.size(), " nodes have no provider: ", sdk::Join(ops));
  }
  throw sdk::Error(TENON_UNSUPPORTED, message);
}

void Placement::Refuse(Context& context, const Partition& partition, const std::string& reason) {
  std::vector<bool> offered(graph_.nodes.size());
  for (const sdk::NodeId id : partition.nodes) {
    offered[id] = true;
    assignments_[id] = {};
    declined_[id].emplace_back(candidates_[partition.provider]->name(),
                               "it did not compile: " + reason);
  }
  Offer(context, partition.provider + 1, std::move(offered));
}

std::vector<NodeReport> Placement::Report(std::span<const Partition> partitions) const {
  std::vector<NodeReport> reports(graph_.nodes.size());
  std::vector<const Device*> devices(reports.size());
  for (size_t index = 0; index < partitions.size(); ++index) {
    const int provider = partitions[index].provider;
    for (const sdk::NodeId id : partitions[index].nodes) {
      reports[id] = {graph_.nodes[id].name, graph_.nodes[id].QualifiedOp(),
                     provider == kNoProvider ? ""
                     : provider == kCore     ? "core"
                                             : candidates_[provider]->name(),
                     index, declined_[id]};
      if (provider >= 0) devices[id] = candidates_[provider]->device();
    }
  }
  std::vector<sdk::NodeId> producers(graph_.values.size(), sdk::kNoNode);
  for (sdk::NodeId id = 0; id < std::ssize(reports); ++id) {
    for (const sdk::ValueId input : graph_.nodes[id].inputs) {
      if (input != sdk::kNoValue && producers[input] != sdk::kNoNode)
        reports[id].sources.push_back(producers[input]);
    }
    for (const sdk::ValueId output : graph_.nodes[id].outputs) {
      if (output != sdk::kNoValue) producers[output] = id;
    }
  }
  if (std::ranges::count(devices, nullptr) != std::ssize(devices))
    ReportCopies(graph_, devices, reports);
  return reports;
}

}  // namespace tenon::core
