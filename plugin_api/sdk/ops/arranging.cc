#include "tenon/sdk/ops/arranging.h"

#include <algorithm>

namespace tenon::sdk {
namespace {

Outputs InferPad(const Call& call) {
  const Shape pads = PadsOf(call);
  Shape shape = call[0].shape;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] += pads[axis] + pads[shape.size() + axis];
  Require(!call.Has(2) || (call[2].count() <= 1 && call[2].type == call[0].type),
          "the value must be one ", TypeName(call[0].type));
  return {{call[0].type, shape}};
}

Outputs InferTile(const Call& call) {
  Shape shape = call[1].Ints();
  Require(shape.size() == call[0].rank(), "repeats ", shape, " do not fit the input ",
          call[0].shape);
  for (size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = ElementCount(Shape{shape[axis], call[0].shape[axis]});
  return {{call[0].type, shape}};
}

Outputs InferBlockShuffle(const Call& call) {
  const auto [split, order] = BlockShuffle(call);
  const Shape s = Layout::Dense(split).Select(order).shape;
  const bool spreads = call.node.Is("DepthToSpace");
  return {{call[0].type, spreads ? Shape{s[0], s[1], s[2] * s[3], s[4] * s[5]}
                                 : Shape{s[0], s[1] * s[2] * s[3], s[4], s[5]}}};
}

Outputs InferTrilu(const Call& call) {
  Require(call[0].rank() >= 2, "the input has shape ", call[0].shape, ", expected matrices");
  return SameAsInput(call);
}

Outputs InferEyeLike(const Call& call) {
  Require(call[0].rank() == 2, "the input has shape ", call[0].shape, ", expected a matrix");
  return {{static_cast<ElementType>(call.node.Int("dtype", call[0].type)), call[0].shape}};
}

Outputs InferOneHot(const Call& call) {
  Require(call[1].count() == 1 && call[2].count() == 2, "it needs one depth and two values");
  const double depth = call[1].Doubles()[0];
  Require(depth >= 1 && depth <= kMaxElements, "the depth is ", depth);
  Shape shape = call[0].shape;
  shape.insert(shape.begin() + NormalizeAxis(call.node.Int("axis", -1), shape.size() + 1),
               static_cast<int64_t>(depth));
  return {{call[2].type, shape}};
}

Outputs InferReverseSequence(const Call& call) {
  const int64_t batch_axis = call.node.Int("batch_axis", 1);
  Require(call[0].rank() >= 2 && (batch_axis == 0 || batch_axis == 1) &&
              call.node.Int("time_axis", 0) == 1 - batch_axis &&
              call[1].shape == Shape{call[0].shape[batch_axis]},
          "the lengths ", call[1].shape, " do not fit the input ", call[0].shape, " and its axes");
  return SameAsInput(call);
}

const OperatorFamily kArrangingFamily{
    {"DepthToSpace", 1, InferBlockShuffle},
    {"EyeLike", 9, InferEyeLike},
    {"OneHot", 9, InferOneHot, 0b10},
    {"Pad", 2, InferPad, 0b1010},
    {"ReverseSequence", 10, InferReverseSequence},
    {"SpaceToDepth", 1, InferBlockShuffle},
    {"Tile", 6, InferTile, 0b10},
    {"Trilu", 14, InferTrilu},
};

}  // namespace

Shape PadsOf(const Call& call) {
  const size_t rank = call[0].rank();
  const Shape given = call.IntsFrom(1, "pads").value_or(Shape{});
  const Axes axes = call.IntsFrom(3, "axes").value_or(AllAxes(rank));
  AxisMask(axes, rank);
  const bool in_range = std::all_of(given.begin(), given.end(), [](int64_t pad) {
    return pad >= -kMaxElements && pad <= kMaxElements;
  });
  Require(given.size() == 2 * axes.size() && in_range, "pads ", given, " do not fit the axes ",
          axes);
  Shape pads(2 * rank);
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = NormalizeAxis(axes[i], rank);
    pads[axis] = given[i];
    pads[rank + axis] = given[axes.size() + i];
  }
  return pads;
}

std::pair<Shape, Axes> BlockShuffle(const Call& call) {
  const Shape& x = call[0].shape;
  const int64_t block = call.node.Int("blocksize", 0);
  const bool spreads = call.node.Is("DepthToSpace");
  const bool is_valid = x.size() == 4 && block >= 1 && block <= (1 << 24);
  Require(
      is_valid && (spreads ? x[1] % (block * block) == 0 : x[2] % block == 0 && x[3] % block == 0),
      "the input ", x, " does not fit blocksize ", block);
  if (!spreads) return {{x[0], x[1], x[2] / block, block, x[3] / block, block}, {0, 3, 5, 1, 2, 4}};
  const int64_t channels = x[1] / (block * block);
  if (call.node.String("mode", "DCR") == "CRD")
    return {{x[0], channels, block, block, x[2], x[3]}, {0, 1, 4, 2, 5, 3}};
  return {{x[0], block, block, channels, x[2], x[3]}, {0, 3, 4, 1, 5, 2}};
}

}  // namespace tenon::sdk
