#include "tenon/sdk/ops/reduce.h"

#include <utility>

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

Outputs InferExtremePosition(const Call& call) {
  Shape shape = call[0].shape;
  const int64_t axis = NormalizeAxis(call.node.Int("axis", 0), shape.size());
  Require(std::exchange(shape[axis], 1) != 0 || ElementCount(shape) == 0, "axis ", axis,
          " is empty");
  if (call.node.Int("keepdims", 1) == 0) shape.erase(shape.begin() + axis);
  return {{TENON_INT64, shape}};
}

Outputs InferTopK(const Call& call) {
  Shape shape = call[0].shape;
  const int64_t count = call.Has(1) ? call.Int(1) : call.node.Int("k", 0);
  const int64_t size =
      std::exchange(shape[NormalizeAxis(call.node.Int("axis", -1), shape.size())], count);
  Require(count >= 0 && count <= size, "k is ", count, ", and the axis has ", size, " elements");
  return {{call[0].type, shape}, {TENON_INT64, shape}};
}

const OperatorFamily kReduceFamily{
    {"ArgMax", 1, InferExtremePosition},
    {"ArgMin", 1, InferExtremePosition},
    {"CumProd", 26, SameAsInput},
    {"CumSum", 11, SameAsInput},
    {"GlobalLpPool", 2, InferReduce},
    {"ReduceL1", 1, InferReduce, 0b10},
    {"ReduceL2", 1, InferReduce, 0b10},
    {"ReduceLogSum", 1, InferReduce, 0b10},
    {"ReduceLogSumExp", 1, InferReduce, 0b10},
    {"ReduceProd", 1, InferReduce, 0b10},
    {"ReduceSumSquare", 1, InferReduce, 0b10},
    {"TopK", 1, InferTopK, 0b10},
    {"GlobalAveragePool", 1, InferReduce},
    {"GlobalMaxPool", 1, InferReduce},
    {"ReduceMax", 1, InferReduce, 0b10},
    {"ReduceMean", 1, InferReduce, 0b10},
    {"ReduceMin", 1, InferReduce, 0b10},
    {"ReduceSum", 1, InferReduce, 0b10},
};

}  // namespace

Reduction ReductionOf(const Node& node) {
  if (node.Is("ReduceMean") || node.Is("GlobalAveragePool")) return Reduction::kMean;
  if (node.Is("ReduceMax") || node.Is("GlobalMaxPool")) return Reduction::kMax;
  if (node.Is("ReduceProd")) return Reduction::kProduct;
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
