// MatMul and Gemm.

#ifndef TENON_SDK_OPS_MATMUL_H_
#define TENON_SDK_OPS_MATMUL_H_

#include "tenon/sdk/operator.h"

namespace tenon::sdk {

// Y = alpha * A' * B' + beta * C. A MatMul has the defaults.
struct GemmAttributes {
  explicit GemmAttributes(const Node& node)
      : alpha(node.Float("alpha", 1)),
        beta(node.Float("beta", 1)),
        transpose_a(node.Int("transA", 0) != 0),
        transpose_b(node.Int("transB", 0) != 0) {}

  float alpha;
  float beta;
  bool transpose_a;
  bool transpose_b;
};

// An operand as a stack of matrices: transposed if the node asks, and a vector as one row (A) or
// one column (B).
Layout LeftMatrices(const Node& node, const Layout& a);
Layout RightMatrices(const Node& node, const Layout& b);

// [batch..., rows, columns], from the shapes of two such stacks.
Shape ProductShape(Dims left, Dims right);

}  // namespace tenon::sdk

#endif  // TENON_SDK_OPS_MATMUL_H_
