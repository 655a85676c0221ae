// The definitions of operators: what their attributes mean and what shapes they produce. Each file
// in ops/ registers one family. Every provider's plans and the core's folding rest on these.

#ifndef TENON_SDK_OPERATOR_H_
#define TENON_SDK_OPERATOR_H_

#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "tenon/sdk/graph.h"
#include "tenon/sdk/layout.h"
#include "tenon/sdk/tensor_info.h"

namespace tenon::sdk {

// The newest version of the default domain that the definitions cover.
inline constexpr int64_t kNewestOpset = 27;

// A node with what is known of its operands.
struct Call {
  const Node& node;
  std::span<const TensorInfo> values;  // Indexed by value id.

  bool Has(size_t input) const { return node.Input(input) != kNoValue; }

  const TensorInfo& operator[](size_t input) const {
    Require(Has(input), "input ", input, " is missing");
    return values[node.inputs[input]];
  }

  // A list that older opsets give as an attribute and newer ones as an input.
  std::optional<std::vector<int64_t>> IntsFrom(size_t input, std::string_view attribute) const;

  // The only element of an integer input whose contents are known.
  int64_t Int(size_t input) const {
    Require((*this)[input].count() == 1, "input ", input, " has shape ", (*this)[input].shape,
            ", expected one number");
    return (*this)[input].Ints()[0];
  }

  // Throws unless all inputs from `first` on have the same element type.
  void RequireSameTypes(size_t first = 0) const;
};

// Which input of a convolution or product holds the weights. The quantised ones have a scale and a
// zero point before it.
inline size_t WeightsInput(const Node& node) { return node.op_type.starts_with('Q') ? 3 : 1; }

using Outputs = std::vector<TensorInfo>;

inline Outputs SameAsInput(const Call& call) { return {{call[0].type, call[0].shape}}; }

struct Operator {
  std::string_view op_type;  // As Node::QualifiedOp gives it.
  int64_t oldest_version = 1;

  // Checks the operands, and gives the type and shape of each output.
  Outputs (*infer)(const Call& call) = nullptr;

  // Bit i is set if `infer` reads the contents of input i.
  uint32_t shape_operands = 0;

  // Shape arithmetic: the elements of the only output, when it and all operands are integers.
  std::vector<int64_t> (*evaluate)(const Call& call, const TensorInfo& output) = nullptr;

  // For an operator that only rearranges its first input: each output's layout within the input's
  // buffer. It never fails on a dense input; on others, nothing means "make it dense first".
  std::optional<std::vector<Layout>> (*view)(const Call& call, const Layout& input) = nullptr;

  // `evaluate` reads no operand's contents, as for Shape.
  bool reads_only_shapes = false;

  bool IsShapeOperand(size_t input) const {
    return input < 32 && ((shape_operands >> input) & 1) != 0;
  }
};

// Null if the SDK does not define this operator at this version.
const Operator* FindOperator(const Node& node);

// Define one at namespace scope to register operators.
struct OperatorFamily {
  OperatorFamily(std::initializer_list<Operator> operators);
};

}  // namespace tenon::sdk

#endif  // TENON_SDK_OPERATOR_H_
