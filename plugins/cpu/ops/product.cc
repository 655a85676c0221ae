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
      const std::array<int64_t, 4> edges = blocking.Block(task % blocking.count());
      const int64_t element = c_batch.OffsetOf(item) + edges[0] * c_stride + edges[2];
      const int64_t id = edges[0] * batch + item;
      product.Multiply(frame, thread, item, edges,
                       {frame[c] + element, c_stride,
                        product.epilogue.In(frame).At(element % c_stride, element)},
                       product.slices.size() == 1 && thread < std::ssize(staged) &&
                           std::exchange(staged[thread].rows, id) == id);
    });
  }

  ProductRefs product;
  int64_t batch;
  Blocking blocking;
  sdk::Layout c_batch;
  int64_t c_stride;
  Ref<float> c;
};

const Tiling& TilingOf(const Simd& simd, const Product& product) {
  return product.is_staged ? simd.staged->tiling : simd.gemm;
}

sdk::Layout DepthOf(const Product& product) {
  return product.a.layout.SelectRange(product.b.rank() + product.row_rank, product.a.rank());
}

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

ProductRefs::ProductRefs(Planner& planner, const Product& product, int64_t most_rows)
    : columns(product.c.shape().back()),
      slices(SliceDepth(TilingOf(planner.simd(), product), DepthOf(product))),
      rows(Compact(
          product.a.layout.SelectRange(product.b.rank(), product.b.rank() + product.row_rank))),
      a_batch(Compact(product.a.layout.SelectRange(0, product.b.rank()))),
      b_batch(Compact(product.b.layout)),
      a(planner.Use<const float>(product.a)),
      b(planner.Use<const float>(product.b)),
      epilogue(planner, product.epilogue) {
  if (product.is_staged)
    scratch = planner.NewScratch((most_rows + 2) * planner.simd().staged->row_size);
}

void ProductRefs::Multiply(const Frame& frame, int64_t thread, int64_t item,
                           std::array<int64_t, 4> edges, const Result& result,
                           bool is_staged) const {
  const auto [row, row_end, column, column_end] = edges;
  const RowOffsets offsets(rows, row, row_end);
  StagedBlock block{
      {frame[a] + a_batch.OffsetOf(item), offsets.get(), slices, frame[b] + b_batch.OffsetOf(item),
       column_end - column, result.c, result.stride, result.epilogue},
      column,
      columns,
      scratch.Of(frame, thread),
      is_staged};
  if (block.scratch == nullptr) {
    block.b += column * block.depth();
    return frame.simd.gemm.multiply(block);
  }
  frame.simd.staged->multiply(block);
  frame.simd.gemm.activate(block);
}

void PlanProduct(Planner& planner, const Product& product) {
  const Simd& simd = planner.simd();
  const sdk::Layout& c = product.c.layout;
  const size_t batch_rank = product.b.rank();
  const int64_t batch = sdk::ElementCount(product.b.shape());
  const Blocking blocking(TilingOf(simd, product), batch, c.shape[batch_rank], c.shape.back(),
                          sdk::ElementCount(DepthOf(product).shape), planner.thread_count(),
                          /*may_own_rows=*/product.is_staged,
                          product.is_staged ? simd.staged : nullptr);
  planner.AddStep(ProductStep{{planner, product, blocking.MostRows()},
                              batch,
                              blocking,
                              Compact(c.SelectRange(0, batch_rank)),
                              c.strides[batch_rank],
                              planner.Use<float>(product.c)});
}

}  // namespace tenon::cpu
