#ifndef TENON_PLUGINS_VULKAN_PLANNER_H_
#define TENON_PLUGINS_VULKAN_PLANNER_H_

#include <unordered_map>

#include "plugins/vulkan/schedule.h"
#include "plugins/vulkan/weights.h"
#include "tenon/sdk/planning/planner.h"

namespace tenon::vulkan {

using sdk::Tensor;

// One element-wise operation.
struct Link {
  int operation;
  sdk::Activation function;
  std::vector<int> registers;
  sdk::ElementType from;
  sdk::ElementType to;
};

// What a map computes: the last of its links, from its operands.
struct Chain {
  std::vector<Tensor> operands;
  std::vector<Link> links;
  sdk::Layout result;
};

// Plans dispatches instead of steps. The SDK's kernels that only call its virtual functions work
// unchanged.
class Planner final : public sdk::Planner {
 public:
  Planner(const Machine& machine, const Weights& weights, const sdk::Stage& stage,
          std::span<const tenon_tensor> inputs)
      : sdk::Planner(stage, inputs, weights.plain(), 1), machine_(machine), weights_(weights) {}

  const Machine& machine() const { return machine_; }
  std::vector<Dispatch>& dispatches() { return dispatches_; }
  void Add(Dispatch dispatch);

  // A node's second input, dense, as its kernel arranges it.
  Tensor Arranged(const sdk::Node& node);

  // Writes `operation` of the operands, broadcast, into `result`, and returns that. An operand that
  // an earlier map made is computed again in registers, if nothing else has read it.
  Tensor Map(int operation, const Tensor& result, const std::vector<Tensor>& operands,
             const sdk::Activation& function = {});

  void AddStep(std::function<void(const sdk::Frame&)> run) override;
  void Copy(const Tensor& from, const Tensor& to) override;
  Tensor Activate(const sdk::Activation& function, const Tensor& x) override;
  Tensor Combine(sdk::Binary op, const Tensor& a, const Tensor& b) override;
  Tensor Cast(const Tensor& x, sdk::ElementType type) override;
  void Reduce(sdk::Reduction op, const sdk::Extents& extents, const Tensor& x,
              const Tensor& y) override;
  void Softmax(const Tensor& x, const Tensor& y, int64_t width) override;
  void Normalize(const sdk::RowNorm& rows) override;
  void Resample(sdk::Resampling table, float outside, const Tensor& x, const Tensor& y) override;

 private:
  const Machine& machine_;
  const Weights& weights_;
  std::vector<Dispatch> dispatches_;
  std::unordered_map<sdk::BufferId, Chain> unread_maps_;
};

}  // namespace tenon::vulkan

#endif  // TENON_PLUGINS_VULKAN_PLANNER_H_
