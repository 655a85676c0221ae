#include "plugins/cpu/ops/blocking.h"

#include <algorithm>

namespace tenon::cpu {
namespace {

// Fewer multiplications than this do not repay handing work to another thread.
constexpr double kMinWorkPerTask = 32768;
// Larger tasks come at least two to a thread, so that the others can make up for one that is held
// up.
constexpr double kCoarseWork = 1e6;
// A thread that keeps its rows from one product to the next stages less, and finds them in its own
// cache. With this many, that repays reading all of the weights.
constexpr int64_t kOwnRows = 48;

}  // namespace

Blocking::Blocking(const Tiling& tiling, int64_t batch, int64_t rows, int64_t columns,
                   int64_t depth, int64_t threads, bool may_own_rows, const StagedMethod* staged)
    : rows_{rows, tiling.tile_rows, sdk::DivideUp(rows, kMaxBlockRows)},
      columns_{columns, tiling.panel_width} {
  const bool owns_rows = may_own_rows && batch == 1 && rows >= kOwnRows * threads;
  by_rows_ = owns_rows || rows >= columns;
  if (owns_rows) rows_.parts = sdk::RoundUp(rows_.parts, threads);
  if (staged != nullptr && (owns_rows || columns % (staged->block_width * threads) == 0))
    columns_.unit = staged->block_width;
  // Rows of several slices are staged anew for each block, so those blocks are few and wide.
  const bool restages = staged != nullptr && 2 * depth >= 3 * tiling.slice_depth;
  columns_.parts = sdk::DivideUp(columns, restages ? 3 * kMaxBlockColumns : kMaxBlockColumns);

  const double work = static_cast<double>(batch * rows * columns) * static_cast<double>(depth);
  const auto is_balanced = [&] {
    const int64_t tasks = batch * count();
    const double work_per_task = work / static_cast<double>(tasks);
    const bool is_coarse =
        threads > 1 && !restages && tasks < 2 * threads && work_per_task > kCoarseWork;
    return (tasks % threads == 0 && !is_coarse) || tasks >= 8 * threads ||
           work_per_task < 2 * kMinWorkPerTask;
  };
  while (!is_balanced() && (rows_.CanSplit() || columns_.CanSplit())) {
    const bool split_rows =
        !columns_.CanSplit() || (rows_.CanSplit() && rows_.PartSize() > columns_.PartSize());
    ++(split_rows ? rows_ : columns_).parts;
  }
}

sdk::Layout Compact(sdk::Layout layout) {
  layout.offset = 0;
  sdk::Coalesce({&layout, 1});
  return layout;
}

// Divides only where the innermost axis wraps around.
RowOffsets::RowOffsets(const sdk::Layout& rows, int64_t first, int64_t end) : count_(end - first) {
  const int64_t width = rows.rank() == 0 ? 1 : rows.shape.back();
  const int64_t step = rows.rank() == 0 ? 0 : rows.strides.back();
  for (int64_t row = first; row < end;) {
    int64_t offset = rows.OffsetOf(row);
    for (const int64_t last = std::min(row + width - row % width, end); row < last;
         ++row, offset += step)
      offsets_[row - first] = offset;
  }
}

}  // namespace tenon::cpu
