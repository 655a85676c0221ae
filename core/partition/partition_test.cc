#include "core/partition/partition.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

namespace tenon::core {
namespace {

using ::testing::ElementsAre;

// Node i produces value i from the listed ones.
sdk::Graph GraphOf(const std::vector<std::vector<sdk::ValueId>>& inputs) {
  sdk::Graph graph;
  graph.values.resize(inputs.size());
  for (sdk::ValueId id = 0; id < std::ssize(inputs); ++id)
    graph.nodes.push_back({.inputs = inputs[id], .outputs = {id}});
  return graph;
}

TEST(Partitions, JoinNodesThatOnlyTheirOrderSeparates) {
  const std::vector<Assignment> assignments{{0}, {1}, {0}};
  EXPECT_THAT(FormPartitions(GraphOf({{}, {}, {0, 1}}), assignments),
              ElementsAre(Partition{1, {1}}, Partition{0, {0, 2}}));
}

TEST(Partitions, KeepAGroupTogether) {
  const sdk::Graph graph = GraphOf({{}, {}, {1}, {0, 2}});
  const std::vector<Assignment> loose{{0}, {0}, {1}, {0}};
  const std::vector<Assignment> tied{{0, 5}, {0}, {1}, {0, 5}};
  EXPECT_THAT(FormPartitions(graph, loose),
              ElementsAre(Partition{0, {0, 1}}, Partition{1, {2}}, Partition{0, {3}}));
  EXPECT_THAT(FormPartitions(graph, tied),
              ElementsAre(Partition{0, {1}}, Partition{1, {2}}, Partition{0, {0, 3}}));
}

TEST(Partitions, RunInAnOrderThatRespectsEveryEdge) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    SCOPED_TRACE(trial);
    std::vector<std::vector<sdk::ValueId>> inputs(40);
    std::vector<Assignment> assignments(inputs.size());
    for (size_t id = 0; id < inputs.size(); ++id) {
      assignments[id].provider = static_cast<int>(random() % 3);
      for (size_t count = id == 0 ? 0 : random() % 3; count > 0; --count) {
        inputs[id].push_back(static_cast<sdk::ValueId>(random() % id));
      }
    }
    std::vector<bool> is_done(inputs.size());
    for (const Partition& partition : FormPartitions(GraphOf(inputs), assignments)) {
      for (const sdk::NodeId id : partition.nodes) {
        ASSERT_EQ(assignments[id].provider, partition.provider);
        ASSERT_FALSE(is_done[id]);
        for (const sdk::ValueId input : inputs[id]) ASSERT_TRUE(is_done[input]);
        is_done[id] = true;
      }
    }
    EXPECT_THAT(is_done, ::testing::Each(true));
  }
}

}  // namespace
}  // namespace tenon::core
