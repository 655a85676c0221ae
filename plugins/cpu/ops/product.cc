#include "plugins/cpu/ops/product.h"

#include <algorithm>
#include <array>

#include "plugins/cpu/ops/blocking.h"

namespace tenon::cpu {
namespace {

struct ProductStep {
  void operator()(const Frame& frame) const {
    // Which rows each of the first threads has staged.
    struct alignas(64) Staged {
      int64_t rows;
    };
    std::array<Staged, 64> staged;
    for (Staged& each :
         std::span(staged).first(std::min<size_t>(frame.pool.thread_count(), staged.size())))
      each.rows = -1;
    frame.pool.For(batch * blocking.count(), [&](int64_t task, int64_t thread) {
      const int64_t item = task / blocking.count();
      const auto [row, row_end, column, column_end] = blocking.Block(task % blocking.count());
      const RowOffsets offsets(rows, row, row_end);
      const int64_t element = c_batch.OffsetOf(item) + row * c_stride + column;
      StagedBlock block{{.a = frame[a] + a_batch.OffsetOf(item),
                         .row_offsets = offsets.get(),
                         .slices = slices,
                         .b = frame[b] + b_batch.OffsetOf(item),
                         .columns = column_end - column,
                         .c = frame[c] + element,
                         .c_stride = c_stride,
                         .epilogue = epilogue.In(frame).At(element % c_stride, element)},
                        column,
                        columns};
      if (scratch_size == 0) {
        block.b += column * block.depth();
        return frame.simd.gemm.multiply(block);
      }
      block.scratch = frame[scratch] + thread * scratch_size;
      const int64_t id = row * batch + item;
      block.is_staged = slices.size() == 1 && thread < std::ssize(staged) &&
                        std::exchange(staged[thread].rows, id) == id;
      MultiplyStaged(frame.simd, block);
    });
  }

  int64_t batch;
  int64_t columns;
  std::vector<DepthSlice> slices;
  Blocking blocking;
  sdk::Layout rows;
  sdk::Layout a_batch;
  sdk::Layout b_batch;
  sdk::Layout c_batch;
  int64_t c_stride;
  Ref<const float> a;
  Ref<const float> b;
  Ref<float> c;
  EpilogueRefs epilogue;
  Ref<float> scratch;  // Only for a staged method.
  int64_t scratch_size = 0;
};

}  // namespace

std::vector<DepthSlice> SliceDepth(const Tiling& gemm, sdk::Layout depth) {
  const int64_t total = sdk::ElementCount(depth.shape);
  if (total == 0) return {DepthSlice{}};
  depth = Compact(std::move(depth));
  const int64_t run = depth.rank() > 0 && depth.strides.back() == 1 ? depth.shape.back() : 1;
  const int64_t count = std::max<int64_t>((total + gemm.slice_depth / 2) / gemm.slice_depth, 1);
  // Whole cache lines of A, where the runs allow it, and whole steps of every method.
  const int64_t size = sdk::RoundUp(sdk::DivideUp(total, count), 48);

  std::vector<DepthSlice> slices;
  for (int64_t begin = 0; begin < total; begin += size) {
    DepthSlice& slice = slices.emplace_back(DepthSlice{begin, std::min(size, total - begin)});
    for (int64_t k = begin, end = begin + slice.depth; k < end; k += slice.runs.back().length) {
      slice.runs.push_back({depth.OffsetOf(k), std::min(run - k % run, end - k)});
    }
  }
  return slices;
}

void MultiplyStaged(const Simd& simd, const StagedBlock& block) {
  simd.staged->multiply(block);
  const sdk::Activation& function = block.epilogue.activation;
  if (function.kind == sdk::Unary::kIdentity || function.kind == sdk::Unary::kClamp) return;
  const int64_t rows = std::ssize(block.row_offsets);
  const int64_t runs = block.columns == block.c_stride ? 1 : rows;
  for (float* c = block.c; c != block.c + runs * block.c_stride; c += block.c_stride)
    simd.elementwise.unary(function, c, c, rows / runs * block.columns);
}

void PlanProduct(Planner& planner, const Product& product) {
  const Simd& simd = planner.simd();
  const Tiling& tiling = product.is_staged ? simd.staged->tiling : simd.gemm;
  const sdk::Layout& a = product.a.layout;
  const sdk::Layout& c = product.c.layout;
  const size_t batch_rank = product.b.rank();
  const size_t depth_axis = batch_rank + product.row_rank;
  const sdk::Layout depth = a.SelectRange(depth_axis, a.rank());
  const int64_t batch = sdk::ElementCount(product.b.shape());
  ProductStep step{.batch = batch,
                   .columns = c.shape.back(),
                   .slices = SliceDepth(tiling, depth),
                   .blocking = Blocking(tiling, batch, c.shape[batch_rank], c.shape.back(),
                                        sdk::ElementCount(depth.shape), planner.thread_count(),
                                        product.is_staged ? &*simd.staged : nullptr),
                   .rows = Compact(a.SelectRange(batch_rank, depth_axis)),
                   .a_batch = Compact(a.SelectRange(0, batch_rank)),
                   .b_batch = Compact(product.b.layout),
                   .c_batch = Compact(c.SelectRange(0, batch_rank)),
                   .c_stride = c.strides[batch_rank],
                   .a = planner.Use<const float>(product.a),
                   .b = planner.Use<const float>(product.b),
                   .c = planner.Use<float>(product.c),
                   .epilogue = EpilogueRefs(planner, product.epilogue)};
  if (product.is_staged) {
    step.scratch_size = (step.blocking.MostRows() + 2) * simd.staged->row_size;
    step.scratch =
        planner.Use<float>(planner.New(TENON_FLOAT32, {planner.thread_count(), step.scratch_size}));
  }
  planner.AddStep(std::move(step));
}

}  // namespace tenon::cpu
