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

// A product's operands as a step holds them.
struct ProductRefs {
  struct Result {
    float* c;
    int64_t stride;
    Epilogue epilogue;
  };

  ProductRefs(Planner& planner, const Product& product, int64_t most_rows);

  // `edges` are as Blocking gives them. See StagedBlock for `is_staged`.
  void Multiply(const Frame& frame, int64_t thread, int64_t item, std::array<int64_t, 4> edges,
                const Result& result, bool is_staged = false) const;

  int64_t columns;
  std::vector<DepthSlice> slices;
  sdk::Layout rows;
  sdk::Layout a_batch;
  sdk::Layout b_batch;
  Ref<const float> a;
  Ref<const float> b;
  EpilogueRefs epilogue;
  Scratch scratch;  // Only for a staged method.
};

// Cuts up the depth axes of A.
std::vector<DepthSlice> SliceDepth(const Tiling& gemm, sdk::Layout depth);

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_OPS_PRODUCT_H_
