// Matrix products for other kernels to build on. Both operands are stacks of matrices, which
// broadcast.

#ifndef TENON_PLUGINS_CPU_OPS_MATMUL_H_
#define TENON_PLUGINS_CPU_OPS_MATMUL_H_

#include "plugins/cpu/ops/epilogue.h"

namespace tenon::cpu {

Packing PackRight(const Simd& simd, const sdk::Node& node, const sdk::Layout& weights);

// For any numbers.
Tensor Multiply(Planner& planner, const Tensor& a, const Tensor& b);

// For float32. `b` is in panels, and `right` is the shape that it had.
Tensor MultiplyPacked(Planner& planner, Tensor a, const Tensor& b, const sdk::Shape& right,
                      const EpilogueTensors& epilogue = {});

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_OPS_MATMUL_H_
