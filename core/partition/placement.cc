#include "core/partition/placement.h"

#include <algorithm>
#include <set>

#include "core/partition/copies.h"

namespace tenon::core {
namespace {

std::string QualifiedOp(const sdk::Node& node) {
  return node.domain.empty() ? node.op_type : sdk::StrCat(node.domain, ".", node.op_type);
}

}  // namespace

Placement::Placement(Context& context, const sdk::Graph& graph,
                     std::span<Provider* const> candidates)
    : graph_(graph),
      candidates_(candidates),
      assignments_(graph.nodes.size()),
      declined_(graph.nodes.size()) {
  Offer(context, 0, std::vector<bool>(graph.nodes.size(), true));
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
    for (const sdk::NodeId id : unplaced) ops.insert(QualifiedOp(graph_.nodes[id]));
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
      reports[id] = {graph_.nodes[id].name, QualifiedOp(graph_.nodes[id]),
                     provider == kNoProvider ? "" : candidates_[provider]->name(), index,
                     declined_[id]};
      if (provider != kNoProvider) devices[id] = candidates_[provider]->device();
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
