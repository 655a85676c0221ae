#include "core/partition/partition.h"

#include <algorithm>
#include <map>
#include <set>

#include "tenon/sdk/wiring.h"

namespace tenon::core {
namespace {

// A group, or a node that is in none.
struct Unit {
  int provider;
  std::vector<sdk::NodeId> nodes;
  std::vector<size_t> users;
  size_t dependency_count = 0;
};

std::vector<Unit> UnitsOf(const sdk::Graph& graph, std::span<const Assignment> assignments) {
  std::vector<Unit> units;
  std::vector<size_t> unit_of(graph.nodes.size());
  std::map<std::pair<int, uint32_t>, size_t> groups;
  for (sdk::NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    const auto [provider, group] = assignments[id];
    unit_of[id] = group == 0 ? units.size()
                             : groups.try_emplace({provider, group}, units.size()).first->second;
    if (unit_of[id] == units.size()) units.push_back({provider});
    units[unit_of[id]].nodes.push_back(id);
  }
  const sdk::Wiring wiring(graph);
  for (size_t id = 0; id < graph.nodes.size(); ++id) {
    for (const sdk::ValueId input : graph.nodes[id].inputs) {
      if (input == sdk::kNoValue || wiring.producer[input] == sdk::kNoNode) continue;
      const size_t source = unit_of[wiring.producer[input]];
      if (source == unit_of[id]) continue;
      units[source].users.push_back(unit_of[id]);
      ++units[unit_of[id]].dependency_count;
    }
  }
  return units;
}

// A topological sort that stays with one provider for as long as any of its units is ready. Each
// stay is a partition, so there can be no cycle between them.
std::vector<Partition> Schedule(const sdk::Graph& graph, const std::vector<Unit>& units,
                                int provider) {
  std::map<int, std::vector<size_t>> ready;
  std::vector<size_t> waiting;
  for (const Unit& unit : units) {
    if (unit.dependency_count == 0) ready[unit.provider].push_back(waiting.size());
    waiting.push_back(unit.dependency_count);
  }
  std::vector<Partition> partitions;
  while (!ready.empty()) {
    if (!ready.contains(provider)) provider = ready.begin()->first;
    std::vector<sdk::NodeId>& nodes = partitions.emplace_back(provider).nodes;
    for (std::vector<size_t>& own = ready[provider]; !own.empty();) {
      const Unit& unit = units[own.back()];
      own.pop_back();
      nodes.insert(nodes.end(), unit.nodes.begin(), unit.nodes.end());
      for (const size_t user : unit.users) {
        if (--waiting[user] == 0) ready[units[user].provider].push_back(user);
      }
    }
    ready.erase(provider);
    std::ranges::sort(nodes);
  }
  for (size_t id = 0; id < units.size(); ++id) {
    if (waiting[id] == 0 || units[id].nodes.size() == 1) continue;
    sdk::Fail(TENON_FAILED, "a provider tied ", graph.nodes[units[id].nodes[0]].Text(),
              " into a group that a path leaves and comes back to");
  }
  return partitions;
}

}  // namespace

std::vector<Partition> FormPartitions(const sdk::Graph& graph,
                                      std::span<const Assignment> assignments) {
  const std::vector<Unit> units = UnitsOf(graph, assignments);
  std::set<int> starters;
  for (const Unit& unit : units) starters.insert(unit.provider);
  // Who goes first matters. For two providers, trying both gives the fewest partitions possible.
  std::vector<Partition> best;
  for (const int provider : starters) {
    std::vector<Partition> partitions = Schedule(graph, units, provider);
    if (best.empty() || partitions.size() < best.size()) best = std::move(partitions);
  }
  std::vector<Partition> result;
  for (Partition& partition : best) {
    if (partition.provider != kCore) {
      result.push_back(std::move(partition));
      continue;
    }
    for (const sdk::NodeId id : partition.nodes) result.push_back({kCore, {id}});
  }
  return result;
}

}  // namespace tenon::core
