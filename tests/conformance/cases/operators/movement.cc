// Operators that move elements, or make tensors from shapes.

#include <algorithm>

#include "tests/conformance/cases/generators.h"

namespace tenon::conform {
namespace {

sdk::ElementType AnyType(Builder& b) {
  return b.Type({TENON_INT64, TENON_UINT8, TENON_INT16, TENON_BOOL});
}

// Half of the time, counted from the end.
int64_t Spelled(Builder& b, int64_t axis, int64_t rank) { return b.Coin() ? axis : axis - rank; }

void Plain(Builder& b, const std::string& op) {
  const int64_t rank = b.Int(op == "Flatten" ? 1 : 0, 5);
  const std::string x = b.Input(b.FreeShape(rank), AnyType(b));
  b.Add(op, {x}, op == "Flatten" ? sdk::StrCat("axis = ", b.Int(-rank, rank)) : "");
}

void Transpose(Builder& b, const std::string& op) {
  const int64_t rank = b.Int(1, 5);
  sdk::Axes order = sdk::AllAxes(rank);
  for (int64_t i = 1; i < rank; ++i) std::swap(order[i], order[b.Int(0, i)]);
  const std::string x = b.Input(b.FreeShape(rank), AnyType(b));
  b.Add(op, {x}, b.Int(0, 3) == 0 ? "" : sdk::StrCat("perm = ", order));
}

void Reshape(Builder& b, const std::string& op) {
  const int64_t first = b.Size(9);
  const int64_t second = b.Size(17);
  const std::string x = b.Input({b.Free(17), first * second}, AnyType(b));
  b.Add(op, {x, b.Ints(b.Pick<sdk::Shape>(
                    {{-1}, {0, first, second}, {first, -1, second}, {-1, second, 1}}))});
}

void Squeezing(Builder& b, const std::string& op) {
  sdk::Shape shape = b.FreeShape(b.Int(0, 3));
  const int64_t axis = b.Int(0, std::ssize(shape));
  const int64_t rank = std::ssize(shape) + 1;
  if (op == "Squeeze") shape.insert(shape.begin() + axis, 1);
  b.Add(op, {b.Input(shape, AnyType(b)), b.Ints({Spelled(b, axis, rank)})});
}

void Expand(Builder& b, const std::string& op) {
  const sdk::Shape target =
      b.Pick<sdk::Shape>({{b.Size(33)}, {1, b.Size(33)}, {b.Size(5), 1, b.Size(17)}});
  b.Add(op, {b.Input({b.Free(33), 1}, AnyType(b)), b.Ints(target)});
}

void Concat(Builder& b, const std::string& op) {
  const int64_t rank = b.Int(1, 4);
  const int64_t axis = b.Int(0, rank - 1);
  const sdk::ElementType type = AnyType(b);
  sdk::Shape shape = b.FreeShape(rank);
  std::vector<std::string> parts(b.Int(1, 4));
  for (std::string& part : parts) {
    shape[axis] = b.Free(17);
    part = b.Input(shape, type);
  }
  b.Add(op, parts, sdk::StrCat("axis = ", Spelled(b, axis, rank)));
}

void Split(Builder& b, const std::string& op) {
  const int64_t rank = b.Int(1, 4);
  const int64_t axis = b.Int(0, rank - 1);
  sdk::Shape shape = b.FreeShape(rank);
  sdk::Shape sizes(b.Int(1, 3));
  shape[axis] = 0;
  for (int64_t& size : sizes) shape[axis] += size = b.Size(9);
  const std::vector<std::string> operands{b.Input(shape, AnyType(b)), b.Ints(sizes)};
  b.Add(op, operands, sdk::StrCat("axis = ", Spelled(b, axis, rank)), sizes.size());
}

void Slice(Builder& b, const std::string& op) {
  const int64_t rank = b.Int(1, 4);
  std::array<sdk::Shape, 4> lists;  // Starts, ends, axes and steps.
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (axis != 0 && b.Coin()) continue;
    const int64_t step = b.Pick({1, 1, 1, 2, 3, -1, -2});
    lists[0].push_back(step > 0 ? b.Pick({0, 1, 2, -3}) : b.Pick({-1, -2, 100}));
    lists[1].push_back(step > 0 ? b.Pick<int64_t>({INT64_MAX, -1, 6})
                                : b.Pick<int64_t>({INT64_MIN, 0}));
    lists[2].push_back(Spelled(b, axis, rank));
    lists[3].push_back(step);
  }
  b.Add(op, {b.Input(b.FreeShape(rank), AnyType(b)), b.Ints(lists[0]), b.Ints(lists[1]),
             b.Ints(lists[2]), b.Ints(lists[3])});
}

void Gather(Builder& b, const std::string& op) {
  const int64_t rank = b.Int(1, 3);
  const int64_t axis = b.Int(0, rank - 1);
  sdk::Shape shape = b.FreeShape(rank);
  const int64_t limit = shape[axis] = b.Size(33);
  const sdk::Shape indices = b.Pick<sdk::Shape>({{}, {b.Size(17)}, {b.Size(3), b.Size(9)}});
  const std::vector<std::string> operands{b.Input(shape, AnyType(b)), b.Indices(indices, limit)};
  b.Add(op, operands, sdk::StrCat("axis = ", Spelled(b, axis, rank)));
}

void GatherElements(Builder& b, const std::string& op) {
  const sdk::Shape shape{b.Size(9), b.Size(17), b.Size(9)};
  const int64_t axis = b.Int(0, 2);
  sdk::Shape indices = shape;
  indices[axis] = b.Size(17);
  const std::vector<std::string> operands{b.Input(shape, AnyType(b)),
                                          b.Indices(indices, shape[axis])};
  b.Add(op, operands, sdk::StrCat("axis = ", Spelled(b, axis, 3)));
}

void GatherND(Builder& b, const std::string& op) {
  const int64_t limit = b.Size(9);
  b.Add(op, {b.Input({limit, limit, b.Free(33)}, AnyType(b)),
             b.Indices({b.Size(9), b.Int(1, 2)}, limit)});
}

void Resize(Builder& b, const std::string& op) {
  const int64_t rank = b.IsUsual() ? 4 : b.Int(3, 5);
  sdk::Shape shape = b.FreeShape(rank, 1);
  // Exact in binary, so that no size or nearest position hangs on a rounding.
  std::vector<float> scales(rank, 1);
  for (int64_t axis = 2; axis < rank; ++axis) {
    shape[axis] += 3;
    scales[axis] = b.IsUsual() ? 2 : b.Pick({0.25F, 0.5F, 1.0F, 2.0F, 2.0F, 4.0F});
  }
  const std::string mode = b.Pick({"nearest", "nearest", "linear", "linear", "cubic"});
  const std::string x = b.Input(shape);
  const std::string factors =
      b.Constant({TENON_FLOAT32,
                  {rank},
                  {reinterpret_cast<const char*>(scales.data()), rank * sizeof(float)}});
  b.Add(
      op, {x, "", factors},
      sdk::StrCat("mode = \"", mode, "\", nearest_mode = \"",
                  b.Pick({"floor", "round_prefer_floor", "round_prefer_ceil", "ceil"}),
                  "\", coordinate_transformation_mode = \"",
                  b.Pick({"half_pixel", "half_pixel", "asymmetric", "pytorch_half_pixel"}), "\""));
}

void ConstantOfShape(Builder& b, const std::string& op) {
  const std::string shape = b.Input({b.Int(1, 4)}, TENON_INT64, Values::kFew);
  b.Add(op, {shape}, b.Pick({"", "value = float[1] {1.5}", "value = int64[1] {-7}"}));
}

void Range(Builder& b, const std::string& op) {
  const sdk::ElementType type = b.Pick({TENON_INT32, TENON_INT64});
  b.Add(op, {b.Input({}, type), b.Scalar(b.Pick({-20, 0, 33}), type),
             b.Weight({}, Values::kNonZero, 1, type)});
}

const GeneratorFamily kFamily{
    {"Concat", Concat},
    {"ConstantOfShape", ConstantOfShape},
    {"Expand", Expand},
    {"Flatten", Plain},
    {"Gather", Gather},
    {"GatherElements", GatherElements},
    {"GatherND", GatherND},
    {"Identity", Plain},
    {"Range", Range},
    {"Reshape", Reshape},
    {"Resize", Resize, kFinite},
    {"Shape", Plain},
    {"Size", Plain},
    {"Slice", Slice},
    {"Split", Split},
    {"Squeeze", Squeezing},
    {"Transpose", Transpose},
    {"Unsqueeze", Squeezing},
};

}  // namespace
}  // namespace tenon::conform
