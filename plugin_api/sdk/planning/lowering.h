#ifndef TENON_SDK_PLANNING_LOWERING_H_
#define TENON_SDK_PLANNING_LOWERING_H_

#include <algorithm>

#include "tenon/sdk/patterns/activation.h"
#include "tenon/sdk/patterns/attention.h"
#include "tenon/sdk/patterns/epilogue.h"
#include "tenon/sdk/planning/kernel.h"
#include "tenon/sdk/planning/kernels/normalization.h"

namespace tenon::sdk {

// Chooses the kernels of one plan. Fusion happens here, where every shape is known, so a fused
// kernel never meets a case that it was not matched for.
template <class PlannerType, class Kernels>
class Lowering {
 public:
  explicit Lowering(PlannerType& planner)
      : planner_(planner),
        nodes_(planner.graph().nodes),
        taken_(nodes_.size()),
        groups_(nodes_.size()) {
    for (const Node& node : nodes_) CheckTypes(node);
  }

  // Takes every match of a pattern among the nodes that are still free, for `plan(planner, match,
  // output)`. It goes from the last node to the first, so the longest match wins.
  template <class Match, class PlanMatch>
  void Fuse(std::optional<Match> (*match)(Matcher&, ValueId), PlanMatch plan) {
    for (size_t id = nodes_.size(); id-- > 0;) {
      const ValueId output = nodes_[id].Output(0);
      if (taken_[id] || output == kNoValue) continue;
      if (planner_.Info(output).type != TENON_FLOAT32 || planner_.Info(output).count() == 0)
        continue;
      Matcher matcher(planner_.stage(), planner_.values(), taken_);
      const std::optional<Match> found = match(matcher, output);
      if (!found) continue;
      for (const NodeId member : matcher.nodes()) taken_[member] = true;
      groups_[id] = [this, plan, output, group = *found] { plan(planner_, group, output); };
    }
  }

  Plan Finish() {
    const auto has_elements = [&](ValueId output) {
      return output != kNoValue && planner_.Info(output).count() != 0;
    };
    for (NodeId id = 0; id < std::ssize(nodes_); ++id) {
      const Node& node = nodes_[id];
      planner_.Begin(node);
      AtNode(node, [&] {
        if (groups_[id]) return groups_[id]();
        if (taken_[id] || planner_.stage().IsEvaluated(id) ||
            std::none_of(node.outputs.begin(), node.outputs.end(), has_elements))
          return;
        Kernels::Visit(node, [&](const auto& kernel) { kernel.plan(planner_, node); });
      });
    }
    return std::move(planner_).Finish();
  }

 private:
  // Claiming has to let types pass that the model leaves open.
  void CheckTypes(const Node& node) const {
    Kernels::Visit(node, [&](const auto& kernel) {
      for (size_t i = 0; i < node.inputs.size(); ++i) {
        if (node.inputs[i] == kNoValue) continue;
        const std::string objection = kernel.TypeObjection(i, planner_.Info(node.inputs[i]).type);
        if (!objection.empty()) Fail(TENON_UNSUPPORTED, node.Text(), ": ", objection);
      }
    });
  }

  PlannerType& planner_;
  const std::vector<Node>& nodes_;
  std::vector<bool> taken_;
  std::vector<std::function<void()>> groups_;  // Each in the place of its last node.
};

// A provider's kernels for the patterns that need one of its own.
template <class PlannerType>
struct FusedKernels {
  void (*attention)(PlannerType& planner, const AttentionMatch& match, ValueId output);
  void (*conv)(PlannerType& planner, const EpilogueMatch& match);
  void (*matmul)(PlannerType& planner, const EpilogueMatch& match);
};

// A plan with all of the SDK's patterns fused, or with none.
template <class Kernels, class PlannerType>
Plan Lower(PlannerType& planner, bool fuses, const FusedKernels<PlannerType>& fused) {
  Lowering<PlannerType, Kernels> lowering(planner);
  if (!fuses) return lowering.Finish();
  lowering.Fuse(MatchAttention, fused.attention);
  lowering.Fuse(MatchLayerNorm, PlanLayerNorm);
  lowering.Fuse(MatchEpilogue,
                [&](PlannerType& self, const EpilogueMatch& match, ValueId /*output*/) {
                  self.Begin(*match.head);  // Its time counts as the head's.
                  (match.head->Is("Conv") ? fused.conv : fused.matmul)(self, match);
                });
  lowering.Fuse(MatchActivation, [](Planner& self, const ActivationMatch& match, ValueId output) {
    self.Set(output, self.Activate(match.activation, self.Stored(match.input)));
  });
  return lowering.Finish();
}

}  // namespace tenon::sdk

#endif  // TENON_SDK_PLANNING_LOWERING_H_
