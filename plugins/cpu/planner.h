#ifndef TENON_PLUGINS_CPU_PLANNER_H_
#define TENON_PLUGINS_CPU_PLANNER_H_

#include <optional>

#include "plugins/cpu/constants.h"
#include "plugins/cpu/packing.h"
#include "tenon/sdk/planning/planner.h"

namespace tenon::cpu {

using sdk::Ref;
using sdk::Tensor;

struct Frame : sdk::Frame {
  const Simd& simd;
};

double Evaluate(const sdk::Activation& function, double x);

// Floats of each thread's own.
struct Scratch {
  float* Of(const Frame& frame, int64_t thread) const { return frame[first] + thread * stride; }

  Ref<float> first;
  int64_t stride = 0;
};

struct Product;

class Planner final : public sdk::Planner {
 public:
  Planner(const Machine& machine, const Constants& constants, const sdk::Stage& stage,
          std::span<const tenon_tensor> inputs)
      : sdk::Planner(stage, inputs, constants.pinned(), machine.pool.thread_count(),
                     /*widens=*/true),
        simd_(machine.simd),
        constants_(constants),
        optimizes_(machine.optimizes) {}

  bool optimizes() const { return optimizes_; }
  // By its result, each product that is left for the node that reads it to make.
  std::map<sdk::ValueId, std::shared_ptr<Product>>& postponed() { return postponed_; }

  const Simd& simd() const { return simd_; }

  // Input kPackedInput of a node as its kernel's `pack` arranges it, with Packing::batch() as the
  // layout.
  Tensor Packed(const sdk::Node& node);
  // The same input as the kernel's `transform` made it, if it did, with the start of each matrix as
  // the layout.
  std::optional<Tensor> Transformed(const sdk::Node& node);

  // The bytes that the kernel's `form` makes.
  Tensor Formed(const sdk::Node& node);
  // Adds a step that arranges floats of this run, and gives them with Packing::batch() as the
  // layout.
  Tensor Pack(const Packing& packing, const Tensor& source);
  const Constants& constants() const { return constants_; }

  // For one step. Steps share it, so that it stays in each thread's cache. A step may have two.
  Scratch NewScratch(int64_t floats, size_t slot = 0);

  using sdk::Planner::AddStep;
  template <class Run>
  void AddStep(Run run) {
    sdk::Planner::AddStep([run = std::move(run), simd = &simd_](const sdk::Frame& frame) {
      run(Frame{frame, *simd});
    });
  }

  Tensor Activate(const sdk::Activation& function, const Tensor& x) override;
  Tensor Combine(sdk::Binary op, const Tensor& a, const Tensor& b) override;
  // Between all types but strings. A float of 8 bits does not saturate.
  Tensor Cast(const Tensor& x, sdk::ElementType type) override;
  // For arithmetic. `result` may be `a` itself.
  void CombineInto(sdk::Binary op, const Tensor& a, const Tensor& b, const Tensor& result);
  void Reduce(sdk::Reduction op, const sdk::Extents& extents, const Tensor& x,
              const Tensor& y) override;
  void Softmax(const Tensor& x, const Tensor& y, int64_t width) override;
  void Softmax(const Tensor& x, const Tensor& y, int64_t width, bool takes_logarithm);
  void Normalize(const sdk::RowNorm& rows) override;

 private:
  const Simd& simd_;
  const Constants& constants_;
  bool optimizes_;
  std::array<std::optional<Tensor>, 2> scratch_;
  std::map<sdk::ValueId, std::shared_ptr<Product>> postponed_;
};

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_PLANNER_H_
