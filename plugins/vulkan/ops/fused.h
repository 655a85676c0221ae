// The kernels that replace a matched pattern.
#ifndef TENON_PLUGINS_VULKAN_OPS_FUSED_H_
#define TENON_PLUGINS_VULKAN_OPS_FUSED_H_

#include "plugins/vulkan/planner.h"
#include "tenon/sdk/patterns/attention.h"
#include "tenon/sdk/patterns/epilogue.h"

namespace tenon::vulkan {

void PlanAttention(Planner& planner, const sdk::AttentionMatch& match, sdk::ValueId output);
void PlanConv(Planner& planner, const sdk::EpilogueMatch& match);
void PlanMatMul(Planner& planner, const sdk::EpilogueMatch& match);

}  // namespace tenon::vulkan

#endif  // TENON_PLUGINS_VULKAN_OPS_FUSED_H_
