// The product of 8-bit integers behind the quantised convolutions and matrix products.

#ifndef TENON_PLUGINS_CPU_OPS_QUANTIZED_PRODUCT_H_
#define TENON_PLUGINS_CPU_OPS_QUANTIZED_PRODUCT_H_

#include "plugins/cpu/kernel.h"

namespace tenon::cpu {

// Packs input `index`, of which `matrices` is a view: [batch..., depth..., columns]. The elements
// of A's rows will be adjacent in runs of this length.
WeightForm IntegerWeights(const Simd& simd, const sdk::Call& call, size_t index,
                          const sdk::Layout& matrices, size_t batch_rank, int64_t run);

// An int8 becomes the uint8 that is larger by 128.
Tensor AsUnsigned(Planner& planner, const Tensor& x);

// For each matrix of the batch, C = ((A - a_zero) (B - b_zero) + offsets) * scales + biases.
struct IntegerProduct {
  Tensor a;  // [batch..., rows..., depth...], as unsigned. Each run is read up to a multiple of 4.
  sdk::ElementType a_type;
  int64_t run;
  size_t row_rank;
  sdk::Layout batch;  // Which packed matrix each index takes.
  Tensor b;
  sdk::ElementType b_type;
  Tensor c;  // [matrices, rows, columns], with adjacent columns. Bytes are rounded, and get c_zero.
  bool is_grouped = false;       // Whether each matrix has columns of its own in the lists below.
  std::optional<Tensor> a_zero;  // One, or one per row.
  // These are one, or one per column.
  std::optional<Tensor> b_zero;
  std::optional<Tensor> offsets;
  std::optional<Tensor> scales;
  std::optional<Tensor> biases;
  std::optional<Tensor> c_zero;
  bool has_relu = false;
};

void PlanIntegerProduct(Planner& planner, const IntegerProduct& product);

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_OPS_QUANTIZED_PRODUCT_H_
