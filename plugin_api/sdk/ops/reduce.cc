#include "tenon/sdk/ops/reduce.h"

namespace tenon::sdk {
namespace {

Outputs InferReduce(const Call& call) {
  const std::vector<bool> reduced = ReducedAxes(call);
  const bool keep = call.node.Int("keepdims", 1) != 0;
  Shape shape;
  for (size_t axis = 0; axis < reduced.size(); ++axis) {
    if (keep || !reduced[axis]) shape.push_back(reduced[axis] ? 1 : call[0].shape[axis]);
  }
  return {{call[0].type, shape}};
}

const OperatorFamily kReduceFamily{
    {"GlobalAveragePool", 1, InferReduce}, {"GlobalMaxPool", 1, InferReduce},
    {"ReduceMax", 1, InferReduce, 0b10},   {"ReduceMean", 1, InferReduce, 0b10},
    {"ReduceMin", 1, InferReduce, 0b10},   {"ReduceSum", 1, InferReduce, 0b10},
};

}  // namespace

Reduction ReductionOf(const Node& node) {
  if (node.Is("ReduceMean") || node.Is("GlobalAveragePool")) return Reduction::kMean;
  if (node.Is("ReduceMax") || node.Is("GlobalMaxPool")) return Reduction::kMax;
  return node.Is("ReduceMin") ? Reduction::kMin : Reduction::kSum;
}

std::vector<bool> ReducedAxes(const Call& call) {
  const size_t rank = call[0].rank();
  if (call.node.op_type.starts_with("Global")) {
    Require(rank >= 2, "the input has shape ", call[0].shape, ", expected [N, C, spatial axes...]");
    return AxisMask(Dims(AllAxes(rank)).subspan(2), rank);
  }
  Axes axes = call.IntsFrom(1, "axes").value_or(Axes{});
  if (axes.empty() && call.node.Int("noop_with_empty_axes", 0) == 0) axes = AllAxes(rank);
  return AxisMask(axes, rank);
}

}  // namespace tenon::sdk
