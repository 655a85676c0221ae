#ifndef TENON_PLUGINS_CPU_OPS_CONTRIBUTED_ROTARY_H_
#define TENON_PLUGINS_CPU_OPS_CONTRIBUTED_ROTARY_H_

#include "plugins/cpu/kernel.h"

namespace tenon::cpu {

// Rotates the start of each head of [batch, heads, sequence, depth] by the angles of its position.
// `positions` are [batch, sequence], and the tables [positions, pairs].
Tensor Rotate(Planner& planner, const Tensor& x, const Tensor& positions, const Tensor& cosines,
              const Tensor& sines, bool is_interleaved);

// `starts` plus 0, 1, 2 and so on, as int64 [batch, count].
Tensor CountFrom(Planner& planner, const Tensor& starts, int64_t batch, int64_t count);

// [batch, sequence, heads x depth] as [batch, heads, sequence, depth].
Tensor SplitHeads(Planner& planner, const Tensor& x, int64_t heads);
Tensor JoinHeads(Planner& planner, const Tensor& x);

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_OPS_CONTRIBUTED_ROTARY_H_
