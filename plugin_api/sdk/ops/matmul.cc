#include "tenon/sdk/ops/matmul.h"

namespace tenon::sdk {
namespace {

Layout Matrices(const Node& node, const Layout& operand, bool transpose, bool vector_is_column) {
  const bool is_gemm = node.Is("Gemm");
  Require(is_gemm ? operand.rank() == 2 : operand.rank() >= 1, "an operand has shape ",
          operand.shape, is_gemm ? ", but must be a matrix" : ", but must not be a scalar");
  if (operand.rank() > 1) return transpose ? operand.Select(Axes{1, 0}) : operand;
  const Layout row = operand.BroadcastTo({1, operand.shape[0]});
  return vector_is_column ? row.Select(Axes{1, 0}) : row;
}

Shape ResultShape(const Call& call) {
  const TensorInfo& b = call[WeightsInput(call.node)];
  Shape shape = ProductShape(LeftMatrices(call.node, Layout::Dense(call[0].shape)).shape,
                             RightMatrices(call.node, Layout::Dense(b.shape)).shape);
  if (call[0].rank() == 1) shape.erase(shape.end() - 2);
  if (b.rank() == 1) shape.pop_back();
  return shape;
}

Outputs InferProduct(const Call& call) {
  call.RequireSameTypes();
  const Shape shape = ResultShape(call);
  if (call.Has(2)) {
    Require(BroadcastsTo(call[2].shape, shape), "C has shape ", call[2].shape,
            ", which does not broadcast to ", shape);
  }
  return {{call[0].type, shape}};
}

template <ElementType kType>
Outputs InferProductIn(const Call& call) {
  return {{kType, ResultShape(call)}};
}

Outputs InferQuantizedProduct(const Call& call) { return {{call[7].type, ResultShape(call)}}; }

const OperatorFamily kProductFamily{
    {"com.microsoft.DynamicQuantizeMatMul", 1, InferProductIn<TENON_FLOAT32>},
    {"com.microsoft.MatMulIntegerToFloat", 1, InferProductIn<TENON_FLOAT32>},
    {"MatMulInteger", 10, InferProductIn<TENON_INT32>},
    {"QLinearMatMul", 10, InferQuantizedProduct},
    {"Gemm", 7, InferProduct},
    {"MatMul", 1, InferProduct}};

}  // namespace

Layout LeftMatrices(const Node& node, const Layout& a) {
  return Matrices(node, a, GemmAttributes(node).transpose_a, /*vector_is_column=*/false);
}

Layout RightMatrices(const Node& node, const Layout& b) {
  return Matrices(node, b, GemmAttributes(node).transpose_b, /*vector_is_column=*/true);
}

Shape ProductShape(Dims left, Dims right) {
  Require(left.back() == right[right.size() - 2], "cannot multiply ", left, " by ", right, ": ",
          left.back(), " columns meet ", right[right.size() - 2], " rows");
  Shape shape = Broadcast(left.first(left.size() - 2), right.first(right.size() - 2));
  shape.push_back(left[left.size() - 2]);
  shape.push_back(right.back());
  return shape;
}

}  // namespace tenon::sdk
