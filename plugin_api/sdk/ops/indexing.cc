#include "tenon/sdk/ops/indexing.h"

#include <algorithm>

namespace tenon::sdk {
namespace {

const Shape& IndicesShape(const Call& call) {
  Require(Contains(SetOf(TENON_INT32, TENON_INT64), call[1].type), "the indices are ",
          TypeName(call[1].type), ", not int32 or int64");
  return call[1].shape;
}

Outputs InferConcat(const Call& call) {
  call.RequireSameTypes();
  const int64_t axis = IndexedAxis(call);
  Shape shape = call[0].shape;
  for (size_t i = 1; i < call.node.inputs.size(); ++i) {
    Shape other = call[i].shape;
    const int64_t added =
        other.size() == shape.size() ? std::exchange(other[axis], shape[axis]) : 0;
    Require(other == shape, "cannot join ", call[0].shape, " and ", call[i].shape, " on axis ",
            axis);
    shape[axis] += added;
    ElementCount(shape);
  }
  return {{call[0].type, shape}};
}

std::vector<int64_t> EvaluateConcat(const Call& call, const TensorInfo& output) {
  std::vector<int64_t> result(output.count());
  if (result.empty()) return result;
  const int64_t rows = ElementCount(Dims(output.shape).first(IndexedAxis(call)));
  int64_t column = 0;
  for (size_t i = 0; i < call.node.inputs.size(); ++i) {
    const std::vector<int64_t> part = call[i].Ints();
    const int64_t width = std::ssize(part) / rows;
    for (int64_t row = 0; row < rows; ++row) {
      std::copy_n(part.begin() + row * width, width,
                  result.begin() + row * (std::ssize(result) / rows) + column);
    }
    column += width;
  }
  return result;
}

Outputs InferGather(const Call& call) {
  const int64_t axis = IndexedAxis(call);
  const Shape& indices = IndicesShape(call);
  Shape shape = call[0].shape;
  shape.insert(shape.erase(shape.begin() + axis), indices.begin(), indices.end());
  return {{call[0].type, shape}};
}

std::vector<int64_t> EvaluateGather(const Call& call, const TensorInfo& /*output*/) {
  const Dims shape = call[0].shape;
  const int64_t axis = IndexedAxis(call);
  const int64_t width = ElementCount(shape.subspan(axis + 1));
  const std::vector<int64_t> data = call[0].Ints();
  const std::vector<int64_t> indices = call[1].Ints();
  std::vector<int64_t> result;
  if (width == 0 || indices.empty()) return result;
  for (int64_t row = 0; row < ElementCount(shape.first(axis)); ++row) {
    for (const int64_t index : indices) {
      const int64_t first = (row * shape[axis] + CheckedIndex(index, shape[axis])) * width;
      result.insert(result.end(), data.begin() + first, data.begin() + first + width);
    }
  }
  return result;
}

Outputs InferGatherElements(const Call& call) {
  const Shape& data = call[0].shape;
  const Shape& indices = IndicesShape(call);
  const int64_t axis = IndexedAxis(call);
  bool fits = indices.size() == data.size();
  for (int64_t i = 0; fits && i < std::ssize(data); ++i) fits = i == axis || indices[i] <= data[i];
  Require(fits, "indices ", indices, " do not fit data ", data, " outside axis ", axis);
  return {{call[0].type, indices}};
}

// A scatter's updates are what the matching gather would give.
template <Outputs (*kInferGather)(const Call&)>
Outputs InferScatter(const Call& call) {
  const TensorInfo updates = kInferGather(call)[0];
  Require(call[2].type == updates.type && call[2].shape == updates.shape, "the updates are ",
          TypeName(call[2].type), call[2].shape, ", expected ", TypeName(updates.type),
          updates.shape);
  return SameAsInput(call);
}

Outputs InferGatherND(const Call& call) {
  const Shape& data = call[0].shape;
  const Shape& indices = IndicesShape(call);
  const int64_t batch = GatherBatchAxes(call);
  Require(batch >= 0 && batch < std::ssize(indices) && indices.back() >= 1 &&
              batch + indices.back() <= std::ssize(data) &&
              std::equal(data.begin(), data.begin() + batch, indices.begin()),
          "indices ", indices, " do not fit data ", data, " with batch_dims ", batch);
  Shape shape(indices.begin(), indices.end() - 1);
  shape.insert(shape.end(), data.begin() + batch + indices.back(), data.end());
  return {{call[0].type, shape}};
}

Outputs InferTensorScatter(const Call& call) {
  Shape shape = call[1].shape;
  const int64_t axis = NormalizeAxis(call.node.Int("axis", -2), shape.size());
  const bool fits = axis > 0 && call[0].rank() == shape.size() &&
                    std::exchange(shape[axis], call[0].shape[axis]) <= call[0].shape[axis];
  Require(fits && shape == call[0].shape && call[0].type == call[1].type, "the update ",
          call[1].shape, " does not fit the cache ", call[0].shape, " on axis ", axis);
  Require(!call.Has(2) || call[2].shape == Shape{shape[0]}, "write_indices must have shape [",
          shape[0], "]");
  return SameAsInput(call);
}

const OperatorFamily kIndexingFamily{
    {"Scatter", 9, InferScatter<InferGatherElements>},
    {"ScatterElements", 11, InferScatter<InferGatherElements>},
    {"ScatterND", 11, InferScatter<InferGatherND>},
    {"TensorScatter", 24, InferTensorScatter},
    {"Concat", 4, InferConcat, 0, EvaluateConcat},
    {"Gather", 1, InferGather, 0, EvaluateGather},
    {"GatherElements", 11, InferGatherElements},
    {"GatherND", 11, InferGatherND},
};

}  // namespace

int64_t IndexedAxis(const Call& call) {
  return NormalizeAxis(call.node.Int("axis", 0), call[0].rank());
}

int64_t GatherBatchAxes(const Call& call) { return call.node.Int("batch_dims", 0); }

}  // namespace tenon::sdk
