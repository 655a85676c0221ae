// Operators that make a tensor from a shape, or a shape from a tensor.

#include <algorithm>
#include <cmath>

#include "tenon/sdk/operator.h"

namespace tenon::sdk {
namespace {

Shape ShapeSlice(const Call& call) {
  const Shape& shape = call[0].shape;
  const int64_t rank = std::ssize(shape);
  const auto place = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t start = place(call.node.Int("start", 0));
  const int64_t end = std::max(start, place(call.node.Int("end", rank)));
  return {shape.begin() + start, shape.begin() + end};
}

Outputs InferConstantOfShape(const Call& call) {
  ElementType type = TENON_FLOAT32;
  if (const auto* value = call.node.Find<Weight>("value")) {
    Require(value->size() == 1 && ElementCount(value->front().shape()) == 1,
            "attribute 'value' must have one element");
    type = value->front().type();
  }
  return {{type, call[0].Ints()}};
}

Outputs InferRange(const Call& call) {
  call.RequireSameTypes();
  for (const size_t i : {0, 1, 2}) {
    Require(call[i].count() == 1, "input ", i, " must be a scalar, not ", call[i].shape);
  }
  const double delta = call[2].Doubles()[0];
  Require(delta != 0, "delta is 0");
  // A long double holds the distance between any two integers exactly.
  const long double distance = Contains(kIntegers, call[0].type)
                                   ? static_cast<long double>(call[1].Ints()[0]) - call[0].Ints()[0]
                                   : call[1].Doubles()[0] - call[0].Doubles()[0];
  const double count = std::ceil(static_cast<double>(distance) / delta);
  Require(count <= kMaxElements, "the range is endless or has over 2^48 elements");
  return {{call[0].type, {static_cast<int64_t>(std::max(count, 0.0))}}};
}

std::vector<int64_t> EvaluateRange(const Call& call, const TensorInfo& output) {
  const uint64_t start = call[0].Ints()[0];
  const uint64_t delta = call[2].Ints()[0];
  std::vector<int64_t> values(output.count());
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<int64_t>(start + i * delta);
  return values;
}

const OperatorFamily kGeneratorsFamily{
    {"ConstantOfShape", 9, InferConstantOfShape, 0b1},
    {"Range", 11, InferRange, 0b111, EvaluateRange},
    {.op_type = "Shape",
     .infer = [](const Call& call) -> Outputs {
       return {{TENON_INT64, {std::ssize(ShapeSlice(call))}}};
     },
     .evaluate = [](const Call& call, const TensorInfo&) { return ShapeSlice(call); },
     .reads_only_shapes = true},
    {.op_type = "Size",
     .infer = [](const Call&) -> Outputs { return {{TENON_INT64}}; },
     .evaluate = [](const Call& call, const TensorInfo&) { return Shape{call[0].count()}; },
     .reads_only_shapes = true},
};

}  // namespace
}  // namespace tenon::sdk
