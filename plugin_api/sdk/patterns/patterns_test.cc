// That patterns do match. The operator tests check that fused results are right.

#include <gtest/gtest.h>

#include <deque>
#include <map>

#include "tenon/sdk/patterns/activation.h"
#include "tenon/sdk/patterns/attention.h"
#include "tenon/sdk/patterns/epilogue.h"
#include "tenon/sdk/patterns/layer_norm.h"

namespace tenon::sdk {
namespace {

class Patterns : public ::testing::Test {
 protected:
  ValueId Input(const Shape& shape) {
    const Shape& dims = shapes_.emplace_back(shape);
    graph_.inputs.push_back(NewValue());
    tensors_[graph_.inputs.back()] = {TENON_TENSOR_SIZE, TENON_FLOAT32, TENON_DEVICE_HOST,
                                      dims.size(), dims.data()};
    return graph_.inputs.back();
  }

  ValueId Scalar(float value) {
    const auto ignore = [](const tenon_weight* /*self*/) {};
    const auto borrow = [](const tenon_weight* self, tenon_context*, size_t,
                           const void** bytes) -> tenon_code {
      *bytes = &static_cast<const ScalarWeight*>(self)->value;
      return TENON_OK;
    };
    scalars_.push_back({{.element_type = TENON_FLOAT32,
                         .byte_count = 4,
                         .retain = ignore,
                         .release = ignore,
                         .borrow = borrow},
                        value});
    return NewValue(Weight(&scalars_.back()));
  }

  ValueId Op(const char* op_type, std::vector<ValueId> inputs,
             std::vector<Attribute> attributes = {}) {
    graph_.nodes.push_back(
        {op_type, "", op_type, 13, std::move(inputs), {NewValue()}, std::move(attributes)});
    return graph_.nodes.back().outputs[0];
  }

  void Expose(ValueId value) { graph_.outputs.push_back(value); }

  // How many nodes the pattern takes when it ends at the last one.
  template <class Match>
  size_t MatchedNodes(const Match& match) {
    Expose(graph_.nodes.back().outputs[0]);
    const Stage stage = Stage::Split(Context(nullptr), graph_).at(0);
    std::vector<tenon_tensor> inputs;
    for (const ValueId input : stage.subgraph().parent_inputs) inputs.push_back(tensors_.at(input));
    const std::vector<TensorInfo> values = stage.Specialize(inputs);
    const std::vector<bool> taken(graph_.nodes.size());
    Matcher matcher(stage, values, taken);
    match(matcher, stage.graph().nodes.back().outputs[0]);
    return matcher.nodes().size();
  }

 private:
  struct ScalarWeight : tenon_weight {
    float value;
  };

  ValueId NewValue(Weight constant = {}) {
    graph_.values.push_back({.constant = std::move(constant)});
    return static_cast<ValueId>(graph_.values.size() - 1);
  }

  std::deque<ScalarWeight> scalars_;
  std::deque<Shape> shapes_;
  std::map<ValueId, tenon_tensor> tensors_;
  Graph graph_;
};

TEST_F(Patterns, LinearWithBiasResidualAndGelu) {
  const ValueId x = Input({2, 8});
  const ValueId biased = Op("Add", {Input({8}), Op("MatMul", {x, Input({8, 8})})});
  const ValueId sum = Op("Add", {x, biased});
  const ValueId erf = Op("Erf", {Op("Div", {sum, Scalar(1.4142135F)})});
  Op("Mul", {Op("Mul", {sum, Op("Add", {erf, Scalar(1)})}), Scalar(0.5F)});
  EXPECT_EQ(MatchedNodes(MatchEpilogue), 8);
  Expose(biased);
  EXPECT_EQ(MatchedNodes(MatchEpilogue), 0);
  EXPECT_EQ(MatchedNodes(MatchActivation), 5);
}

TEST_F(Patterns, ConvWithBatchNormAndSilu) {
  const ValueId c = Input({4});
  const ValueId norm =
      Op("BatchNormalization", {Op("Conv", {Input({1, 2, 5}), Input({4, 2, 3})}), c, c, c, c});
  Op("Mul", {norm, Op("Sigmoid", {norm})});
  EXPECT_EQ(MatchedNodes(MatchEpilogue), 4);
}

TEST_F(Patterns, LayerNormEvenIfAShapeIsRead) {
  const std::vector<Attribute> last_axis{{"axes", std::vector<int64_t>{-1}}};
  const ValueId x = Input({2, 8});
  const ValueId centered = Op("Sub", {x, Op("ReduceMean", {x}, last_axis)});
  Expose(Op("Shape", {centered}));
  const ValueId variance = Op("ReduceMean", {Op("Pow", {centered, Scalar(2)})}, last_axis);
  const ValueId standard =
      Op("Div", {centered, Op("Sqrt", {Op("Add", {variance, Scalar(1e-5F)})})});
  Op("Add", {Op("Mul", {standard, Input({8})}), Input({8})});
  EXPECT_EQ(MatchedNodes(MatchLayerNorm), 9);
}

TEST_F(Patterns, Attention) {
  const ValueId query = Op("Mul", {Input({3, 5, 4}), Scalar(0.5F)});
  const ValueId scores = Op("Div", {Op("MatMul", {query, Input({3, 4, 6})}), Scalar(2)});
  const ValueId weights = Op("Softmax", {Op("Add", {Input({6}), scores})});
  Op("MatMul", {Op("Where", {Op("IsNaN", {weights}), Scalar(0), weights}), Input({3, 6, 4})});
  EXPECT_EQ(MatchedNodes(MatchAttention), 8);
  Expose(query);
  EXPECT_EQ(MatchedNodes(MatchAttention), 7);
}

}  // namespace
}  // namespace tenon::sdk
