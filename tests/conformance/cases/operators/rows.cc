// Reductions and normalisations.

#include "tests/conformance/cases/generators.h"

namespace tenon::conform {
namespace {

void Reduce(Builder& b, const std::string& op) {
  const int64_t rank = b.Int(1, 4);
  // Only a sum of nothing is defined in every opset.
  sdk::Shape shape = b.FreeShape(rank, op == "ReduceSum" ? 0 : 1);
  sdk::Axes axes;
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (b.Coin()) axes.push_back(b.Coin() ? axis : axis - rank);
  }
  if (!axes.empty() && axes[0] != 0 && axes[0] != -rank) shape[0] = b.Free(7);
  std::vector<std::string> operands{
      b.Input(shape, op == "ReduceMean" ? TENON_FLOAT32 : b.Type({TENON_INT32, TENON_INT64}))};
  std::string attributes = sdk::StrCat("keepdims = ", b.Int(0, 1));
  if (!axes.empty() && (op == "ReduceSum" || b.HasOpset(18))) {
    operands.push_back(b.Ints(axes));
  } else if (!axes.empty()) {
    attributes += sdk::StrCat(", axes = ", axes);
  }
  b.Add(op, operands, attributes);
}

void GlobalPool(Builder& b, const std::string& op) {
  sdk::Shape shape = b.FreeShape(b.Int(3, 5), 1);
  shape[0] = b.Free(3);
  b.Add(op, {b.Input(shape)});
}

void Softmax(Builder& b, const std::string& op) {
  const int64_t rank = b.Int(1, 4);
  const std::string x = b.Input(b.FreeShape(rank));
  b.Add(op, {x}, b.Coin() ? "" : sdk::StrCat("axis = ", b.Int(-rank, rank - 1)));
}

void LayerNorm(Builder& b, const std::string& op) {
  b.NeedOpset(17);
  // A variance of few numbers can be too small to divide by exactly.
  const sdk::Shape row =
      b.Pick<sdk::Shape>({{7 + b.Size(131)}, {7 + b.Size(131)}, {b.Size(5), 7 + b.Size(17)}});
  sdk::Shape shape = b.Pick<sdk::Shape>({{}, {b.Free(67)}, {b.Free(3), b.Free(17)}});
  shape.insert(shape.end(), row.begin(), row.end());
  std::vector<std::string> operands{b.Input(shape), b.Weight(row)};
  if (b.Int(0, 3) != 0) operands.push_back(b.Weight(row));
  b.Add(op, operands, sdk::StrCat("axis = ", -std::ssize(row), b.Pick({"", ", epsilon = 0.1"})),
        b.Pick({1, 1, 1, 3}));
}

void BatchNorm(Builder& b, const std::string& op) {
  sdk::Shape shape = b.FreeShape(b.Int(2, 5));
  const sdk::Shape channels{shape[1] = b.Size(33)};
  b.Add(op,
        {b.Input(shape), b.Weight(channels), b.Weight(channels), b.Weight(channels),
         b.Weight(channels, Values::kPositive)},
        b.Pick({"", "epsilon = 0.1"}));
}

void InstanceNorm(Builder& b, const std::string& op) {
  const sdk::Shape channels{b.Size(33)};
  sdk::Shape shape{b.Free(3), channels[0], b.Free(33, 8)};
  if (b.Coin()) shape.push_back(b.Free(17, 1));
  b.Add(op, {b.Input(shape), b.Weight(channels), b.Weight(channels)},
        b.Pick({"", "epsilon = 0.1"}));
}

const GeneratorFamily kFamily{
    {"InstanceNormalization", InstanceNorm, kNan},
    {"BatchNormalization", BatchNorm},
    {"GlobalAveragePool", GlobalPool},
    {"GlobalMaxPool", GlobalPool, kFinite},
    {"LayerNormalization", LayerNorm, kNan},
    {"ReduceMax", Reduce, kFinite},
    {"ReduceMean", Reduce},
    {"ReduceMin", Reduce, kFinite},
    {"ReduceSum", Reduce},
    {"Softmax", Softmax, kNan},
};

}  // namespace
}  // namespace tenon::conform
