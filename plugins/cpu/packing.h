#ifndef TENON_PLUGINS_CPU_PACKING_H_
#define TENON_PLUGINS_CPU_PACKING_H_

#include <functional>
#include <string>
#include <vector>

#include "plugins/cpu/array.h"
#include "plugins/cpu/simd/simd.h"
#include "tenon/sdk/planning/strided_copy.h"

namespace tenon::cpu {

// A rearrangement of floats into the order that a kernel reads. It runs once for a constant, and in
// every run for anything else.
class Packing {
 public:
  // Into row-major order.
  static Packing Dense(const sdk::Layout& source);

  // Into the panels of GemmBlock. The source's axes are [batch..., depth..., columns].
  static Packing Panels(const Tiling& gemm, const sdk::Layout& source, size_t batch_rank);

  // Where each matrix of the batch starts.
  const sdk::Layout& batch() const { return batch_; }

  int64_t element_count() const { return element_count_; }

  // Equal recipes turn equal bytes into equal bytes.
  const std::string& recipe() const { return recipe_; }

  // `source` is at the first element.
  void Run(const float* source, float* packed, const sdk::ThreadPool& pool) const;

 private:
  struct Part {
    sdk::StridedCopy copy;
    int64_t from;
    int64_t to;
    bool is_padding;
  };

  void Add(const sdk::Layout& from, const sdk::Layout& to, bool is_padding = false);

  sdk::Layout batch_;
  int64_t element_count_ = 0;
  std::string recipe_;
  std::vector<Part> parts_;
};

// The bytes that a kernel makes of several of its inputs: once if they are constant.
struct WeightForm {
  std::string recipe;
  int64_t byte_count;
  // `inputs` is indexed as the node's are.
  std::function<void(std::span<const Array> inputs, std::byte* result, const sdk::ThreadPool& pool)>
      run;
};

// Arithmetic on constant weights that a faster method needs. Too slow to repeat in every run.
struct WeightTransform {
  std::string recipe;
  sdk::Shape shape;  // Of the result: [matrices, floats of each].
  // False if these weights do not suit the method after all.
  std::function<bool(const float* source, float* result, const sdk::ThreadPool& pool)> run;
};

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_PACKING_H_
