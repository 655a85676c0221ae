// The kernels that replace a matched pattern. Each plans the value `output`.
#ifndef TENON_PLUGINS_ONEDNN_OPS_FUSED_H_
#define TENON_PLUGINS_ONEDNN_OPS_FUSED_H_

#include "plugins/onednn/planner.h"
#include "tenon/sdk/patterns/attention.h"
#include "tenon/sdk/patterns/epilogue.h"

namespace tenon::onednn {

void PlanAttention(Planner& planner, const sdk::AttentionMatch& match, sdk::ValueId output);
void PlanConv(Planner& planner, const sdk::EpilogueMatch& match);
void PlanMatMul(Planner& planner, const sdk::EpilogueMatch& match);

}  // namespace tenon::onednn

#endif  // TENON_PLUGINS_ONEDNN_OPS_FUSED_H_
