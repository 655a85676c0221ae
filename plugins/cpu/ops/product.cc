#include "plugins/cpu/ops/product.h"

#include <algorithm>
#include <array>

namespace tenon::cpu {
namespace {

// One slice of a block of A, and the block of C, should stay in the second-level cache together.
constexpr int64_t kMaxBlockRows = 144;
constexpr int64_t kMaxBlockColumns = 256;
// Fewer multiplications than this do not repay handing work to another thread.
constexpr double kMinWorkPerTask = 32768;
// Larger tasks come at least two to a thread, so that the others can make up for one that is held
// up.
constexpr double kCoarseWork = 1e6;

sdk::Layout Compact(sdk::Layout layout) {
  layout.offset = 0;
  sdk::Coalesce({&layout, 1});
  return layout;
}

// A grid of blocks over C, in whole tiles and panels.
class Blocking {
 public:
  Blocking(const GemmFunctions& gemm, int64_t batch, int64_t rows, int64_t columns, int64_t depth,
           int64_t threads)
      : rows_{rows, gemm.tile_rows}, columns_{columns, gemm.panel_width} {
    rows_.parts = sdk::DivideUp(rows, kMaxBlockRows);
    columns_.parts = sdk::DivideUp(columns, kMaxBlockColumns);
    const double work = static_cast<double>(batch * rows * columns) * static_cast<double>(depth);
    const auto is_balanced = [&] {
      const int64_t tasks = batch * count();
      const double work_per_task = work / static_cast<double>(tasks);
      const bool is_coarse = threads > 1 && tasks < 2 * threads && work_per_task > kCoarseWork;
      return (tasks % threads == 0 && !is_coarse) || tasks >= 8 * threads ||
             work_per_task < 2 * kMinWorkPerTask;
    };
    while (!is_balanced() && (rows_.CanSplit() || columns_.CanSplit())) {
      const bool split_rows =
          !columns_.CanSplit() || (rows_.CanSplit() && rows_.PartSize() > columns_.PartSize());
      ++(split_rows ? rows_ : columns_).parts;
    }
  }

  int64_t count() const { return rows_.parts * columns_.parts; }

  // The first row, the row past the last, and the same for the columns. A thread gets neighbouring
  // blocks, so the larger operand is the one to divide among threads.
  std::array<int64_t, 4> Block(int64_t index) const {
    const bool by_rows = rows_.size >= columns_.size;
    const int64_t row = by_rows ? index / columns_.parts : index % rows_.parts;
    const int64_t column = by_rows ? index % columns_.parts : index / rows_.parts;
    return {rows_.Edge(row), rows_.Edge(row + 1), columns_.Edge(column), columns_.Edge(column + 1)};
  }

 private:
  struct Axis {
    int64_t Units() const { return sdk::DivideUp(size, unit); }
    bool CanSplit() const { return parts < Units(); }
    int64_t PartSize() const { return size / parts; }
    int64_t Edge(int64_t part) const { return std::min(Units() * part / parts * unit, size); }

    int64_t size;
    int64_t unit;
    int64_t parts = 1;
  };

  Axis rows_;
  Axis columns_;
};

// Divides only where the innermost axis wraps around.
void FillOffsets(const sdk::Layout& layout, int64_t first, std::span<int64_t> offsets) {
  const int64_t width = layout.rank() == 0 ? 1 : layout.shape.back();
  const int64_t step = layout.rank() == 0 ? 0 : layout.strides.back();
  for (int64_t i = 0; i < std::ssize(offsets);) {
    int64_t offset = layout.OffsetOf(first + i);
    const int64_t end = std::min<int64_t>(i + width - (first + i) % width, std::ssize(offsets));
    for (; i < end; ++i, offset += step) offsets[i] = offset;
  }
}

}  // namespace

std::vector<DepthSlice> SliceDepth(const GemmFunctions& gemm, sdk::Layout depth) {
  const int64_t total = sdk::ElementCount(depth.shape);
  if (total == 0) return {DepthSlice{}};
  depth = Compact(std::move(depth));
  const int64_t run = depth.rank() > 0 && depth.strides.back() == 1 ? depth.shape.back() : 1;
  const int64_t count = std::max<int64_t>((total + gemm.slice_depth / 2) / gemm.slice_depth, 1);
  // Whole cache lines of A, where the runs allow it.
  const int64_t size = sdk::RoundUp(sdk::DivideUp(total, count), 16);

  std::vector<DepthSlice> slices;
  for (int64_t begin = 0; begin < total; begin += size) {
    DepthSlice& slice = slices.emplace_back(DepthSlice{begin, std::min(size, total - begin)});
    for (int64_t k = begin, end = begin + slice.depth; k < end; k += slice.runs.back().length) {
      slice.runs.push_back({depth.OffsetOf(k), std::min(run - k % run, end - k)});
    }
  }
  return slices;
}

void PlanProduct(Planner& planner, const Product& product) {
  const GemmFunctions& gemm = planner.simd().gemm;
  const sdk::Layout& a = product.a.layout;
  const sdk::Layout& c = product.c.layout;
  const size_t batch_rank = product.b.rank();
  const size_t depth_axis = batch_rank + product.row_rank;
  const sdk::Layout depth = a.SelectRange(depth_axis, a.rank());
  const int64_t total_depth = sdk::ElementCount(depth.shape);
  const int64_t batch = sdk::ElementCount(product.b.shape());

  planner.AddStep(
      [batch, total_depth, slices = SliceDepth(gemm, depth),
       blocking = Blocking(gemm, batch, c.shape[batch_rank], c.shape.back(), total_depth,
                           planner.thread_count()),
       rows = Compact(a.SelectRange(batch_rank, depth_axis)),
       a_batch = Compact(a.SelectRange(0, batch_rank)), b_batch = Compact(product.b.layout),
       c_batch = Compact(c.SelectRange(0, batch_rank)), c_stride = c.strides[batch_rank],
       a_ref = planner.Use<const float>(product.a), b_ref = planner.Use<const float>(product.b),
       c_ref = planner.Use<float>(product.c),
       epilogue = EpilogueRefs(planner, product.epilogue)](const Frame& frame) {
        frame.pool.For(batch * blocking.count(), [&](int64_t task, int64_t /*thread*/) {
          const int64_t item = task / blocking.count();
          const auto [row, row_end, column, column_end] = blocking.Block(task % blocking.count());
          std::array<int64_t, kMaxBlockRows> storage;
          const std::span<int64_t> row_offsets(storage.data(), row_end - row);
          FillOffsets(rows, row, row_offsets);
          const int64_t element = c_batch.OffsetOf(item) + row * c_stride + column;
          frame.simd.gemm.multiply({
              .a = frame[a_ref] + a_batch.OffsetOf(item),
              .row_offsets = row_offsets,
              .slices = slices,
              .b = frame[b_ref] + b_batch.OffsetOf(item) + column * total_depth,
              .columns = column_end - column,
              .c = frame[c_ref] + element,
              .c_stride = c_stride,
              .epilogue = epilogue.In(frame).At(element % c_stride, element),
          });
        });
      });
}

}  // namespace tenon::cpu
