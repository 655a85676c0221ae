#ifndef TENON_PLUGINS_ONEDNN_PLANNER_H_
#define TENON_PLUGINS_ONEDNN_PLANNER_H_

#include "plugins/onednn/weights.h"
#include "tenon/sdk/planning/planner.h"

namespace tenon::onednn {

using sdk::Tensor;

inline Desc DescOf(const Tensor& tensor) { return DescOf(tensor.type, tensor.layout); }

// Memory that a primitive reads or writes.
struct Operand {
  int argument;
  Tensor tensor;
  bool is_per_image = false;  // Whether each repeat moves on along its first axis.
};

// A float32 value may be stored as bfloat16 here, if that is the machine's type.
class Planner final : public sdk::Planner {
 public:
  Planner(const Machine& machine, const Weights& weights, const sdk::Stage& stage,
          std::span<const tenon_tensor> inputs);

  const Machine& machine() const { return machine_; }
  const dnnl::engine& engine() const { return machine_.engine; }
  const Weights& weights() const { return weights_; }
  // The type for a product's result: float32 if it leaves the stage, or else the machine's.
  sdk::ElementType TypeFor(sdk::ValueId output) const;

  void AddPrimitive(const dnnl::primitive_desc_base& descriptor,
                    const std::vector<Operand>& operands, int64_t repeats = 1);
  // The bytes of `source` in another layout or type, made in every run unless those are the same.
  Tensor Reorder(const Tensor& source, const Desc& from, const Desc& to);
  // For a value that a product takes: dense in this order, and if a float, of the machine's type.
  Tensor Factor(const Tensor& tensor, sdk::Dims order) {
    return Cast(Dense(tensor, order),
                sdk::Contains(sdk::kIntegers, tensor.type) ? tensor.type : machine_.type);
  }

  Tensor Activate(const sdk::Activation& function, const Tensor& x) override;
  Tensor Combine(sdk::Binary op, const Tensor& a, const Tensor& b) override;
  Tensor Cast(const Tensor& x, sdk::ElementType type) override;
  void Reduce(sdk::Reduction op, const sdk::Extents& extents, const Tensor& x,
              const Tensor& y) override;
  void Softmax(const Tensor& x, const Tensor& y, int64_t width) override;
  void Normalize(const sdk::RowNorm& rows) override;

 private:
  const Machine& machine_;
  const Weights& weights_;
};

}  // namespace tenon::onednn

#endif  // TENON_PLUGINS_ONEDNN_PLANNER_H_
