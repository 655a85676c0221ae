#ifndef TENON_CORE_PARTITION_PLACEMENT_H_
#define TENON_CORE_PARTITION_PLACEMENT_H_

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/partition/partition.h"
#include "core/providers/provider.h"

namespace tenon::core {

// A tensor that moves between "host" and a provider's device.
struct CopyReport {
  std::string value;
  sdk::Type type;
  std::string from;
  std::string to;
};

// Where one node runs, and why not on an earlier provider.
struct NodeReport {
  std::string name;
  std::string op;
  std::string provider;  // Empty if none takes it.
  size_t partition = 0;
  std::vector<std::pair<std::string, std::string>> declined;  // Providers and their reasons.
  std::vector<sdk::NodeId> sources;                           // The nodes whose results it reads.
  std::vector<CopyReport> copies;
};

// Adds the nodes of another graph, whose nodes and partitions are numbered on from those before.
void AppendReports(std::vector<NodeReport>& reports, std::vector<NodeReport> more);

// Which provider takes each node of a graph.
class Placement {
 public:
  // Asks the candidates in order.
  Placement(Context& context, const sdk::Graph& graph, std::span<Provider* const> candidates);

  std::span<const Assignment> assignments() const { return assignments_; }
  std::vector<sdk::NodeId> Unplaced() const;

  // Throws an error that lists the unsupported operators, with each provider's reason.
  void RequireComplete() const;

  // Passes a partition that its provider would not compile on to the later ones.
  void Refuse(Context& context, const Partition& partition, const std::string& reason);

  std::vector<NodeReport> Report(std::span<const Partition> partitions) const;

 private:
  void Offer(Context& context, size_t first_candidate, std::vector<bool> offered);

  const sdk::Graph& graph_;
  std::span<Provider* const> candidates_;
  std::vector<Assignment> assignments_;
  std::vector<std::vector<std::pair<std::string, std::string>>> declined_;
};

}  // namespace tenon::core

#endif  // TENON_CORE_PARTITION_PLACEMENT_H_
