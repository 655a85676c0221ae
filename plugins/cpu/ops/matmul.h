// Matrix products for other kernels to build on. Both operands are stacks of matrices, which
// broadcast.

#ifndef TENON_PLUGINS_CPU_OPS_MATMUL_H_
#define TENON_PLUGINS_CPU_OPS_MATMUL_H_

#include "plugins/cpu/ops/epilogue.h"

namespace tenon::cpu {

// For a node whose input kPackedInput is the right operand.
Packing PackRight(const Simd& simd, const sdk::Node& node, const sdk::Layout& weights);
std::optional<WeightTransform> TransformRight(const Simd& simd, const sdk::Graph& graph,
                                              const sdk::Node& node);
Tensor MultiplyByRight(Planner& planner, const Tensor& a, const sdk::Node& node,
                       const EpilogueTensors& epilogue);

// For any numbers.
Tensor Multiply(Planner& planner, const Tensor& a, const Tensor& b);

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_OPS_MATMUL_H_
