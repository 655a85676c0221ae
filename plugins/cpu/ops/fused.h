// The kernels that replace a matched pattern. Each plans the value `output`.

#ifndef TENON_PLUGINS_CPU_OPS_FUSED_H_
#define TENON_PLUGINS_CPU_OPS_FUSED_H_

#include "plugins/cpu/planner.h"
#include "tenon/sdk/patterns/attention.h"
#include "tenon/sdk/patterns/epilogue.h"

namespace tenon::cpu {

// What only ONNX Runtime's operators do to the scores.
struct ScoreLimits {
  float cap = 0;  // If it is not 0, scores are cap * tanh(score / cap) before the mask.
  std::optional<Tensor>
      sinks;  // One more score for each query, which takes its share but has no value.
};

// The match gives only the scales. The keys are transposed, and all but the last two axes broadcast
// to those of `shape`, which is the result's.
Tensor Attend(Planner& planner, const sdk::AttentionMatch& match, const Tensor& queries,
              const Tensor& keys, const Tensor& values, const std::optional<Tensor>& mask,
              const sdk::Shape& shape, const ScoreLimits& limits = {});

void PlanAttention(Planner& planner, const sdk::AttentionMatch& match, sdk::ValueId output);

void PlanConv(Planner& planner, const sdk::EpilogueMatch& match);
void PlanMatMul(Planner& planner, const sdk::EpilogueMatch& match);
void PlanNBits(Planner& planner, const sdk::EpilogueMatch& match);

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_OPS_FUSED_H_
