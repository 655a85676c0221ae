#include "tenon/sdk/ops/indexing.h"

#include <cstring>

#include "tenon/sdk/planning/kernel.h"
#include "tenon/sdk/planning/tile_walk.h"

namespace tenon::sdk {
namespace {

void PlanConcat(Planner& planner, const Node& node) {
  const int64_t axis = IndexedAxis(planner.CallOf(node));
  const Tensor first = planner.Raw(node.inputs[0]);
  const Tensor result =
      planner.New(first.type, planner.Info(node.outputs[0]).shape, first.layout.Order());
  int64_t start = 0;
  for (const ValueId input : node.inputs) {
    const Tensor part = planner.Cast(planner.Raw(input), first.type);
    planner.Copy(part, result.With(result.layout.Slice(axis, start, part.shape()[axis])));
    start += part.shape()[axis];
  }
  planner.Set(node.outputs[0], result);
}

// Fills the output with slices of `slice_size` elements of the dense data. `locate(slice, indices)`
// gives the element at which each starts.
template <class Locate>
void PlanSlices(Planner& planner, const Node& node, int64_t slice_size, Locate locate) {
  const Tensor data = planner.Dense(planner.Raw(node.inputs[0]));
  const Tensor indices = planner.Dense(planner.Cast(planner.Input(node, 1), TENON_INT64));
  const Tensor result = planner.New(data.type, planner.Info(node.outputs[0]).shape);
  VisitSize(ElementSize(data.type), [&]<class T>(T) {
    planner.AddStep([locate, slice_size, slices = result.count() / slice_size,
                     x = planner.Use<const T>(data), at = planner.Use<const int64_t>(indices),
                     y = planner.Use<T>(result)](const Frame& frame) {
      frame.pool.ForRanges(slices, slice_size, [&](int64_t begin, int64_t end) {
        const T* from = frame[x];
        const int64_t* index_values = frame[at];
        T* to = frame[y];
        for (int64_t slice = begin; slice < end; ++slice) {
          const T* source = from + locate(slice, index_values);
          if (slice_size == 1) {
            to[slice] = *source;
          } else {
            std::memcpy(to + slice * slice_size, source, slice_size * sizeof(T));
          }
        }
      });
    });
  });
  planner.Set(node.outputs[0], result);
}

void PlanGather(Planner& planner, const Node& node) {
  const Call call = planner.CallOf(node);
  const int64_t axis = IndexedAxis(call);
  const int64_t width = ElementCount(Dims(call[0].shape).subspan(axis + 1));
  PlanSlices(planner, node, width,
             [width, size = call[0].shape[axis], count = call[1].count()](int64_t slice,
                                                                          const int64_t* indices) {
               const int64_t index = CheckedIndex(indices[slice % count], size);
               return (slice / count * size + index) * width;
             });
}

void PlanGatherElements(Planner& planner, const Node& node) {
  const Call call = planner.CallOf(node);
  const int64_t axis = IndexedAxis(call);
  Layout others{call[1].shape, Layout::Dense(call[0].shape).strides};
  const int64_t stride = std::exchange(others.strides[axis], 0);
  const Tensor data = planner.Dense(planner.Raw(node.inputs[0]));
  const Tensor indices = planner.Dense(planner.Cast(planner.Input(node, 1), TENON_INT64));
  const Tensor result = planner.New(data.type, others.shape);
  VisitSize(ElementSize(data.type), [&]<class T>(T) {
    planner.AddStep([others, stride, size = call[0].shape[axis], count = result.count(),
                     x = planner.Use<const T>(data), at = planner.Use<const int64_t>(indices),
                     y = planner.Use<T>(result)](const Frame& frame) {
      frame.pool.ForRanges(count, 0, [&](int64_t begin, int64_t end) {
        const int64_t width = others.shape.back();
        const int64_t step = others.strides.back();
        const int64_t* const index = frame[at];
        T* __restrict const to = frame[y];
        while (begin < end) {
          const T* from = frame[x] + others.OffsetOf(begin);
          for (const int64_t stop = std::min(RoundUp(begin + 1, width), end); begin < stop;
               ++begin, from += step) {
            int64_t place = index[begin];
            if (static_cast<uint64_t>(place) >= static_cast<uint64_t>(size)) [[unlikely]]
              place = CheckedIndex(place, size);
            to[begin] = from[place * stride];
          }
        }
      });
    });
  });
  planner.Set(node.outputs[0], result);
}

void PlanGatherND(Planner& planner, const Node& node) {
  const Call call = planner.CallOf(node);
  const Dims data = call[0].shape;
  const Dims indices = call[1].shape;
  const int64_t batch_axes = GatherBatchAxes(call);
  const Dims indexed = data.subspan(batch_axes, indices.back());
  const int64_t width = ElementCount(data.subspan(batch_axes + indices.back()));
  const int64_t per_batch = ElementCount(indices.first(indices.size() - 1).subspan(batch_axes));
  PlanSlices(planner, node, width,
             [width, per_batch, sizes = Shape(indexed.begin(), indexed.end())](
                 int64_t slice, const int64_t* values) {
               const int64_t* index = values + slice * std::ssize(sizes);
               int64_t position = slice / per_batch;
               for (const int64_t size : sizes) {
                 position = position * size + CheckedIndex(*index++, size);
               }
               return position * width;
             });
}

const PortableKernels kIndexingKernels{
    {"Concat", kWholeByteTypes, PlanConcat},
    {"Gather", kWholeByteTypes, PlanGather},
    {"GatherElements", kWholeByteTypes, PlanGatherElements},
    {"GatherND", kWholeByteTypes, PlanGatherND},
};

}  // namespace
}  // namespace tenon::sdk
