#include "plugins/cpu/lowering.h"

#include <algorithm>

#include "plugins/cpu/kernel.h"
#include "plugins/cpu/ops/fused.h"

namespace tenon::cpu {
namespace {

// Groups of nodes that one kernel runs, planned in the place of the group's last node.
class Fusions {
 public:
  using PlanGroup = std::function<void(Planner&)>;

  Fusions(const sdk::Stage& stage, std::span<const sdk::TensorInfo> values)
      : stage_(stage),
        values_(values),
        taken_(stage.graph().nodes.size()),
        groups_(taken_.size()) {}

  // Takes every match of a pattern among the nodes that are still free. It goes from the last node
  // to the first, so the longest match wins.
  template <class Match>
  void Find(std::optional<Match> (*match)(sdk::Matcher&, sdk::ValueId),
            void (*plan)(Planner&, const Match&, sdk::ValueId)) {
    for (size_t id = taken_.size(); id-- > 0;) {
      const sdk::ValueId output = stage_.graph().nodes[id].Output(0);
      if (taken_[id] || output == sdk::kNoValue) continue;
      if (values_[output].type != TENON_FLOAT32 || values_[output].count() == 0) continue;
      sdk::Matcher matcher(stage_, values_, taken_);
      const std::optional<Match> found = match(matcher, output);
      if (!found) continue;
      for (const sdk::NodeId member : matcher.nodes()) taken_[member] = true;
      groups_[id] = [=, group = *found](Planner& planner) { plan(planner, group, output); };
    }
  }

  bool IsTaken(sdk::NodeId node) const { return taken_[node]; }
  const PlanGroup& GroupEndingAt(sdk::NodeId node) const { return groups_[node]; }

 private:
  const sdk::Stage& stage_;
  std::span<const sdk::TensorInfo> values_;
  std::vector<bool> taken_;
  std::vector<PlanGroup> groups_;
};

// Claiming has to let types pass that the model leaves open.
void CheckTypes(const sdk::Node& node, std::span<const sdk::TensorInfo> values) {
  const Kernel& kernel = *FindKernel(node);
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.inputs[i] == sdk::kNoValue) continue;
    const std::string objection = kernel.TypeObjection(i, values[node.inputs[i]].type);
    if (!objection.empty()) sdk::Fail(TENON_UNSUPPORTED, node.Text(), ": ", objection);
  }
}

bool HasWork(const sdk::Node& node, std::span<const sdk::TensorInfo> values) {
  return std::any_of(node.outputs.begin(), node.outputs.end(), [&](sdk::ValueId output) {
    return output != sdk::kNoValue && values[output].count() != 0;
  });
}

}  // namespace

Plan MakePlan(const Machine& machine, const Constants& constants, const sdk::Stage& stage,
              std::span<const tenon_tensor> inputs) {
  const std::vector<sdk::TensorInfo> values = stage.Specialize(inputs);
  const std::vector<sdk::Node>& nodes = stage.graph().nodes;
  for (const sdk::Node& node : nodes) CheckTypes(node, values);

  Fusions fusions(stage, values);
  if (machine.optimizes) {
    fusions.Find(sdk::MatchAttention, PlanAttention);
    fusions.Find(sdk::MatchLayerNorm, PlanLayerNorm);
    fusions.Find(sdk::MatchEpilogue, PlanWithEpilogue);
    fusions.Find(sdk::MatchActivation, PlanActivation);
  }

  Planner planner(machine, constants, stage, values);
  for (sdk::NodeId id = 0; id < std::ssize(nodes); ++id) {
    const sdk::Node& node = nodes[id];
    planner.Begin(node);
    sdk::AtNode(node, [&] {
      if (const Fusions::PlanGroup& group = fusions.GroupEndingAt(id)) {
        group(planner);
      } else if (!fusions.IsTaken(id) && !stage.IsEvaluated(id) && HasWork(node, values)) {
        FindKernel(node)->plan(planner, node);
      }
    });
  }
  return std::move(planner).Finish();
}

}  // namespace tenon::cpu
