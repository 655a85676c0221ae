// The matrix product behind MatMul, Gemm and Conv: cutting it into blocks and sharing them out.

#ifndef TENON_PLUGINS_CPU_OPS_PRODUCT_H_
#define TENON_PLUGINS_CPU_OPS_PRODUCT_H_

#include <vector>

#include "plugins/cpu/ops/epilogue.h"

namespace tenon::cpu {

// For each index of the batch axes, C = epilogue(A B).
struct Product {
  Tensor a;  // [batch..., rows..., depth...]
  size_t row_rank;
  Tensor b;  // [batch...]: where each packed matrix starts.
  Tensor c;  // [batch..., rows, columns], with adjacent columns.
  EpilogueTensors epilogue;
  bool is_staged = false;  // Whether B is in the form of StagedWeights instead.
};

void PlanProduct(Planner& planner, const Product& product);

// The session's staged method, with all of the epilogue.
void MultiplyStaged(const Simd& simd, const StagedBlock& block);

// Cuts up the depth axes of A.
std::vector<DepthSlice> SliceDepth(const Tiling& gemm, sdk::Layout depth);

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_OPS_PRODUCT_H_
