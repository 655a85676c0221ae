// Ensembles of decision trees, in ONNX's older form with node ids and its newer one with indices.

#include <map>
#include <set>

#include "plugins/cpu/ops/ml/common.h"

namespace tenon::cpu {
namespace {

class Forest {
 public:
  Forest(const Planner& planner, const sdk::Node& node)
      : labels_(planner, node, {"classlabels_int64s", "classlabels_strings"}),
        bases_(NumbersOf(planner, node, "base_values")),
        transform_(node) {
    const bool is_new = node.op_type == "TreeEnsemble";
    aggregate_ =
        static_cast<Aggregate>(is_new ? node.Int("aggregate_function", 1)
                                      : IndexAmong(node.String("aggregate_function", "SUM"),
                                                   {"AVERAGE", "SUM", "MIN", "MAX"}));
    width_ = node.op_type == "TreeEnsembleClassifier" ? labels_.size() : node.Int("n_targets", 1);
    const std::vector<int64_t> features = node.Ints("nodes_featureids");
    const auto per_node = [&](const std::string& name, bool is_required = true) {
      std::vector<double> values = NumbersOf(planner, node, name);
      if (!is_required && values.empty()) values.resize(features.size());
      sdk::Require(values.size() == features.size(), name, " has ", values.size(), " entries for ",
                   features.size(), " nodes");
      return values;
    };
    const std::vector<double> thresholds = per_node(is_new ? "nodes_splits" : "nodes_values");
    const std::vector<double> missing =
        per_node("nodes_missing_value_tracks_true", /*is_required=*/false);
    for (size_t i = 0; i < features.size(); ++i) {
      nodes_.push_back(
          {.threshold = thresholds[i], .feature = features[i], .takes_missing = missing[i] != 0});
    }
    is_new ? ReadIndices(planner, node, per_node) : ReadIds(planner, node, per_node);
    Check();
  }

  void operator()(const Eager& op) const {
    const Features x(op[0]);
    sdk::Require(x.width >= feature_count_, "the input has ", x.width,
                 " features, and the trees read ", feature_count_);
    const std::span scores = op.Zeros({x.rows, width_});
    std::vector<int64_t> winners(x.rows);
    op.frame.pool.ForRanges(x.rows, 64 * std::ssize(roots_), [&](int64_t begin, int64_t end) {
      // Some rows at a time, so that each tree serves them all while it is in the cache.
      constexpr int64_t kRows = 128;
      for (int64_t first = begin; first < end; first += kRows)
        Vote(x, first, std::min(first + kRows, end), scores);
      for (int64_t row = begin; row < end; ++row)
        winners[row] = Finish(scores.subspan(row * width_, width_));
    });
    if (labels_.size() != 0) return ReturnClasses(op, labels_, winners, scores, width_);
    op.Return(0, op.node.op_type == "TreeEnsemble" ? op[0].type : TENON_FLOAT32, {x.rows, width_},
              scores);
  }

 private:
  // Both are numbered as TreeEnsemble does.
  enum class Mode : uint8_t {
    kAtMost,
    kLess,
    kAtLeast,
    kGreater,
    kEqual,
    kUnequal,
    kMember,
    kLeaf
  };
  enum class Aggregate : uint8_t { kAverage, kSum, kMin, kMax };

  struct TreeNode {
    double threshold;
    int64_t feature;              // For kMember, `threshold` indexes the sets.
    std::array<int32_t, 2> next;  // If false, and if true. For a leaf, its range of votes.
    Mode mode = Mode::kLeaf;
    bool takes_missing;
  };
  using Votes = std::vector<std::pair<int64_t, double>>;  // A target and its weight.

  void ReadIds(const Planner& planner, const sdk::Node& node, const auto& per_node) {
    const std::vector<double> trees = per_node("nodes_treeids");
    const std::vector<double> ids = per_node("nodes_nodeids");
    const std::array children{per_node("nodes_falsenodeids"), per_node("nodes_truenodeids")};
    const Column modes(planner, node, {"nodes_modes"});
    const std::string prefix = labels_.size() != 0 ? "class_" : "target_";
    const std::array leaves{
        NumbersOf(planner, node, prefix + "treeids"), NumbersOf(planner, node, prefix + "nodeids"),
        NumbersOf(planner, node, prefix + "ids"), NumbersOf(planner, node, prefix + "weights")};
    sdk::Require(modes.size() == std::ssize(nodes_) &&
                     std::ranges::all_of(
                         leaves, [&](const auto& list) { return list.size() == leaves[0].size(); }),
                 "its lists differ in length");
    std::map<std::pair<double, double>, int32_t> places;
    for (int32_t i = 0; i < std::ssize(nodes_); ++i) places[{trees[i], ids[i]}] = i;
    const auto place_of = [&](double tree, double id) {
      sdk::Require(places.contains({tree, id}), "tree ", tree, " has no node ", id);
      return places.at({tree, id});
    };
    std::vector<Votes> votes(nodes_.size());
    for (size_t i = 0; i < leaves[0].size(); ++i)
      votes[place_of(leaves[0][i], leaves[1][i])].emplace_back(leaves[2][i], leaves[3][i]);
    std::set<double> seen;
    for (int32_t i = 0; i < std::ssize(nodes_); ++i) {
      if (seen.insert(trees[i]).second) roots_.push_back(i);
      nodes_[i].mode = static_cast<Mode>(
          IndexAmong(modes.elements[i], {"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT",
                                         "BRANCH_EQ", "BRANCH_NEQ", "BRANCH_MEMBER", "LEAF"}));
      nodes_[i].next =
          nodes_[i].mode == Mode::kLeaf
              ? AddVotes(votes[i])
              : std::array{place_of(trees[i], children[0][i]), place_of(trees[i], children[1][i])};
    }
    // Converters give a choice between two classes as votes for just one.
    is_binary_ = labels_.size() == 2 && std::set(leaves[2].begin(), leaves[2].end()).size() == 1;
    is_probability_ = transform_.IsNone() &&
                      std::ranges::all_of(leaves[3], [](double weight) { return weight >= 0; });
  }

  void ReadIndices(const Planner& planner, const sdk::Node& node, const auto& per_node) {
    const std::vector<double> modes = per_node("nodes_modes");
    const std::array children{per_node("nodes_falsenodeids"), per_node("nodes_truenodeids")};
    const std::array are_leaves{per_node("nodes_falseleafs"), per_node("nodes_trueleafs")};
    const std::vector<double> members = NumbersOf(planner, node, "membership_values");
    const auto count = static_cast<double>(nodes_.size());
    auto member = members.begin();
    for (size_t i = 0; i < nodes_.size(); ++i) {
      sdk::Require(modes[i] >= 0 && modes[i] <= 6, "a node has mode ", modes[i]);
      nodes_[i].mode = static_cast<Mode>(modes[i]);
      for (const int side : {0, 1}) {
        nodes_[i].next[side] =
            sdk::Convert<int32_t>(children[side][i] + (are_leaves[side][i] != 0 ? count : 0));
      }
      if (nodes_[i].mode != Mode::kMember) continue;
      nodes_[i].threshold = static_cast<double>(sets_.size());
      const auto end =
          std::find_if(member, members.end(), [](double value) { return std::isnan(value); });
      sets_.emplace_back(member, end);
      member = end != members.end() ? end + 1 : end;
    }
    const std::vector<int64_t> targets = node.Ints("leaf_targetids");
    const std::vector<double> weights = NumbersOf(planner, node, "leaf_weights");
    sdk::Require(targets.size() == weights.size(),
                 "leaf_targetids and leaf_weights differ in length");
    for (size_t i = 0; i < targets.size(); ++i)
      nodes_.push_back({.next = AddVotes({{targets[i], weights[i]}})});
    for (const int64_t root : node.Ints("tree_roots"))
      roots_.push_back(static_cast<int32_t>(std::clamp<int64_t>(root, -1, INT32_MAX)));
  }

  std::array<int32_t, 2> AddVotes(const Votes& votes) {
    votes_.insert(votes_.end(), votes.begin(), votes.end());
    return {static_cast<int32_t>(votes_.size() - votes.size()),
            static_cast<int32_t>(votes_.size())};
  }

  // Every walk must end in a leaf, so it takes nodes away once nothing leads to them.
  void Check() {
    std::vector<int64_t> parents(nodes_.size());
    const auto exists = [&](int32_t index) { return index >= 0 && index < std::ssize(nodes_); };
    for (const TreeNode& node : nodes_) {
      if (node.mode == Mode::kLeaf) continue;
      sdk::Require(node.feature >= 0 && node.feature < INT32_MAX &&
                       std::ranges::all_of(node.next, exists) &&
                       (node.mode != Mode::kMember || !sets_.empty()),
                   "a node names a feature, child or set that does not exist");
      feature_count_ = std::max(feature_count_, node.feature + 1);
      for (const int32_t child : node.next) ++parents[child];
    }
    std::vector<int32_t> freed;
    for (int32_t i = 0; i < std::ssize(nodes_); ++i) {
      if (parents[i] == 0) freed.push_back(i);
    }
    for (size_t i = 0; i < freed.size(); ++i) {
      for (const int32_t child : nodes_[freed[i]].next) {
        if (nodes_[freed[i]].mode != Mode::kLeaf && --parents[child] == 0) freed.push_back(child);
      }
    }
    sdk::Require(freed.size() == nodes_.size() && std::ranges::all_of(roots_, exists),
                 "a tree has a cycle, or no root");
    sdk::Require(
        width_ >= 1 &&
            std::ranges::all_of(
                votes_, [&](const auto& vote) { return vote.first >= 0 && vote.first < width_; }) &&
            std::ssize(bases_) <= width_,
        "a leaf or base value is for a target that does not exist");
  }

  bool Holds(const TreeNode& node, double x) const {
    if (node.mode == Mode::kAtMost && !node.takes_missing) return x <= node.threshold;
    if (std::isnan(x) && node.takes_missing) return true;
    if (node.mode == Mode::kMember)
      return !std::isnan(x) && sets_[static_cast<size_t>(node.threshold)].contains(x);
    const double edge = node.threshold;
    return std::array{x <= edge, x<edge, x >= edge, x> edge, x == edge,
                      x != edge}[static_cast<size_t>(node.mode)];
  }

  void Vote(const Features& x, int64_t begin, int64_t end, std::span<double> scores) const {
    const bool adds = aggregate_ <= Aggregate::kSum;
    std::vector<bool> has_vote(adds ? 0 : (end - begin) * width_);
    for (const int32_t root : roots_) {
      for (int64_t row = begin; row < end; ++row) {
        const TreeNode* node = &nodes_[root];
        while (node->mode != Mode::kLeaf)
          node = &nodes_[node->next[Holds(*node, x[row][node->feature]) ? 1 : 0]];
        for (int32_t i = node->next[0]; i < node->next[1]; ++i) {
          const auto [target, weight] = votes_[i];
          double& score = scores[row * width_ + target];
          if (adds) {
            score += weight;
            continue;
          }
          auto is_set = has_vote[(row - begin) * width_ + target];
          score = !is_set                         ? weight
                  : aggregate_ == Aggregate::kMin ? std::min(score, weight)
                                                  : std::max(score, weight);
          is_set = true;
        }
      }
    }
  }

  // Gives the winning class.
  int64_t Finish(std::span<double> scores) const {
    if (is_binary_) {
      scores[1] += scores[0] + (bases_.empty() ? 0 : bases_.back());
      scores[0] = (is_probability_ ? 1 : 0) - scores[1];
    }
    for (size_t i = 0; !is_binary_ && i < scores.size(); ++i) {
      scores[i] =
          scores[i] / static_cast<double>(aggregate_ == Aggregate::kAverage ? roots_.size() : 1) +
          (i < bases_.size() ? bases_[i] : 0);
    }
    const int64_t winner = Best(scores);
    transform_(scores);
    return winner;
  }

  Column labels_;
  std::vector<double> bases_;
  Transform transform_;
  Aggregate aggregate_;
  int64_t width_;
  int64_t feature_count_ = 0;
  bool is_binary_ = false;
  bool is_probability_ = false;
  std::vector<TreeNode> nodes_;
  std::vector<int32_t> roots_;
  Votes votes_;
  std::vector<std::set<double>> sets_;
};

const KernelFamily kFamily{
    StatefulKernel<Forest>("ai.onnx.ml.TreeEnsemble", kReals),
    StatefulKernel<Forest>("ai.onnx.ml.TreeEnsembleClassifier", kNumbers),
    StatefulKernel<Forest>("ai.onnx.ml.TreeEnsembleRegressor", kNumbers),
};

}  // namespace
}  // namespace tenon::cpu
