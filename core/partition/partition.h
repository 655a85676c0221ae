#ifndef TENON_CORE_PARTITION_PARTITION_H_
#define TENON_CORE_PARTITION_PARTITION_H_

#include <cstdint>
#include <span>
#include <vector>

#include "tenon/sdk/graph.h"

namespace tenon::core {

inline constexpr int kNoProvider = -1;
// For control flow and containers, which no provider is offered. Each is a partition of its own.
inline constexpr int kCore = -2;

struct Assignment {
  int provider = kNoProvider;  // An index into the session's candidates.
  uint32_t group = 0;          // A provider's nodes with the same non-zero group stay together.
};

struct Partition {
  auto operator<=>(const Partition&) const = default;

  int provider;
  std::vector<sdk::NodeId> nodes;  // Sorted.
};

// Gathers each provider's nodes into as few subgraphs as it can, in an order in which they can run.
// Throws if a group cannot stay together, because a path leaves it and comes back.
std::vector<Partition> FormPartitions(const sdk::Graph& graph,
                                      std::span<const Assignment> assignments);

}  // namespace tenon::core

#endif  // TENON_CORE_PARTITION_PARTITION_H_
