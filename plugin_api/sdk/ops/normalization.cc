#include "tenon/sdk/ops/normalization.h"

#include <algorithm>

namespace tenon::sdk {
namespace {

Outputs InferSoftmax(const Call& call) {
  SoftmaxAxes(call);
  return {{call[0].type, call[0].shape}};
}

Outputs InferLayerNorm(const Call& call) {
  call.RequireSameTypes();
  const Shape& shape = call[0].shape;
  for (const size_t input : {1, 2}) {
    if (!call.Has(input)) continue;
    Require(BroadcastsTo(call[input].shape, shape), input == 1 ? "the scale " : "the bias ",
            call[input].shape, " does not broadcast to the input ", shape);
  }
  TensorInfo statistic{static_cast<ElementType>(call.node.Int("stash_type", TENON_FLOAT32)), shape};
  std::fill(statistic.shape.begin() + FirstNormalizedAxis(call), statistic.shape.end(), 1);
  return {{call[0].type, shape}, statistic, statistic};
}

Outputs InferBatchNorm(const Call& call) {
  const Shape& shape = call[0].shape;
  Require(!shape.empty(), "the input must not be a scalar");
  const Shape channels = call.node.Int("spatial", 1) == 0 ? Shape(shape.begin() + 1, shape.end())
                                                          : Shape{shape.size() > 1 ? shape[1] : 1};
  for (const size_t input : {1, 2, 3, 4}) {
    Require(call[input].shape == channels, "input ", input, " has shape ", call[input].shape,
            ", expected ", channels, " for the input ", shape);
  }
  Outputs outputs(call.node.outputs.size(), {call[3].type, channels});
  outputs.at(0) = {call[0].type, shape};
  return outputs;
}

Outputs InferInstanceNorm(const Call& call) {
  call.RequireSameTypes();
  const Shape& shape = call[0].shape;
  Require(shape.size() >= 2 && call[1].shape == Shape{shape[1]} && call[2].shape == call[1].shape,
          "the scale ", call[1].shape, " and the bias ", call[2].shape,
          " must each have one number per channel of ", shape);
  return {{call[0].type, shape}};
}

const OperatorFamily kNormalizationFamily{
    {"InstanceNormalization", 6, InferInstanceNorm},
    {"BatchNormalization", 7, InferBatchNorm},
    {"Hardmax", 1, InferSoftmax},
    {"LayerNormalization", 1,
     InferLayerNorm},  // ONNX Runtime's tools write it into older opsets too.
    {"LogSoftmax", 1, InferSoftmax},
    {"LpNormalization", 1, SameAsInput},
    {"LRN", 1, SameAsInput},
    {"Softmax", 1, InferSoftmax},
};

}  // namespace

std::pair<int64_t, int64_t> SoftmaxAxes(const Call& call) {
  const bool flattens = call.node.version < 13;
  const int64_t axis = NormalizeAxis(call.node.Int("axis", flattens ? 1 : -1), call[0].rank());
  return {axis, flattens ? std::ssize(call[0].shape) : axis + 1};
}

int64_t FirstNormalizedAxis(const Call& call) {
  return NormalizeAxis(call.node.Int("axis", -1), call[0].rank());
}

bool IsInferenceBatchNorm(const Node& node) {
  return node.outputs.size() == 1 && node.Int("training_mode", 0) == 0 &&
         node.Int("spatial", 1) == 1;
}

}  // namespace tenon::sdk
