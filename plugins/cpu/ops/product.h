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
};

void PlanProduct(Planner& planner, const Product& product);

// Cuts up the depth axes of A.
std::vector<DepthSlice> SliceDepth(const GemmFunctions& gemm, sdk::Layout depth);

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_OPS_PRODUCT_H_
