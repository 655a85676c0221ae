// The kernel multiplies uint8 by int8. An operand of the other type has its top bit flipped, which
// moves its zero point by 128. It takes four elements at a time, so each run of the weights is
// padded to that with zeros, and whatever follows a run of A meets those.

#include "plugins/cpu/ops/quantized/product.h"

#include <numeric>

#include "plugins/cpu/ops/blocking.h"
#include "tenon/sdk/planning/kernels/elementwise.h"

namespace tenon::cpu {
namespace {

// In int32. A panel holds its weights, and then the sum of each column.
int64_t PanelSize(int64_t width, int64_t depth, int64_t run) {
  return width * (depth / std::max<int64_t>(run, 1) * sdk::DivideUp(run, 4) + 1);
}

// One number for all, or one each.
template <class T>
struct List {
  List(Planner& planner, const std::optional<Tensor>& tensor, int64_t size)
      : count(tensor ? tensor->count() : 0) {
    sdk::Require(!tensor || count == 1 || count == size, "a scale, bias or zero point has ", count,
                 " elements, expected 1 or ", size);
    if (tensor) {
      data = planner.Use<const T>(planner.Dense(
          planner.Cast(*tensor, std::is_integral_v<T> ? TENON_INT32 : TENON_FLOAT32)));
    }
  }

  void Read(const Frame& frame, int64_t first, int64_t size, T* to) const {
    count > 1 ? std::copy_n(frame[data] + first, size, to)
              : std::fill_n(to, size, count == 0 ? 0 : *frame[data]);
  }
  T At(const Frame& frame, int64_t index) const {
    return count == 0 ? 0 : frame[data][index % count];
  }

  int64_t count;
  Ref<const T> data;
};

struct IntegerStep {
  // What the kernel needs of each column of a block.
  struct Columns {
    std::array<int32_t, kMaxBlockColumns> offsets;
    std::array<int32_t, kMaxBlockColumns> sum_terms;   // Each is multiplied by a row's sum,
    std::array<int32_t, kMaxBlockColumns> zero_terms;  // and by a row's zero point.
    std::array<float, kMaxBlockColumns> scales;
    std::array<float, kMaxBlockColumns> biases;
  };

  void operator()(const Frame& frame) const {
    frame.pool.For(matrices * blocking.count(), [&](int64_t task, int64_t /*thread*/) {
      const int64_t matrix = task / blocking.count();
      const auto [row, row_end, column, column_end] = blocking.Block(task % blocking.count());
      const RowOffsets offsets(rows, row, row_end);
      const int64_t width = frame.simd.integer.tiling.panel_width;
      const int32_t zero_point = c_zero.At(frame, 0);
      const int32_t least = type == TENON_INT8 ? -128 : 0;
      Columns by_column;
      IntegerBlock block{.a = frame[a] + a_batch.OffsetOf(matrix),
                         .row_offsets = offsets.get(),
                         .runs = runs,
                         .b = frame[b] + (b_batch.OffsetOf(matrix) * sdk::DivideUp(columns, width) +
                                          column / width) *
                                             panel_size,
                         .panel_size = panel_size,
                         .columns = column_end - column,
                         .offsets = by_column.offsets.data(),
                         .scales = by_column.scales.data(),
                         .biases = by_column.biases.data(),
                         .type = type,
                         .zero_point = zero_point,
                         .lowest = has_relu ? zero_point : least,
                         .c = frame[c] + (matrix * c_strides[0] + row * c_strides[1] + column) *
                                             sdk::ElementSize(type),
                         .c_stride = c_strides[1]};

      std::array<std::array<int32_t, kMaxBlockRows>, 2> by_row;
      std::array<IntegerBlock::Term, 2> terms;
      size_t count = 0;
      if (Fill(frame, block, (is_grouped ? matrix * columns : 0) + column, by_column)) {
        std::ranges::transform(block.row_offsets, by_row[0].begin(),
                               [&](int64_t offset) { return SumOf(block.a + offset); });
        terms[count++] = {by_row[0].data(), by_column.sum_terms.data()};
      }
      if (a_zero.count > 1) {
        for (int64_t i = row; i < row_end; ++i) by_row[1][i - row] = a_zero.At(frame, i);
        terms[count++] = {by_row[1].data(), by_column.zero_terms.data()};
      }
      block.terms = {terms.data(), count};
      frame.simd.integer.multiply(block);
    });
  }

  // True if a column's zero point is not 0.
  bool Fill(const Frame& frame, const IntegerBlock& block, int64_t first, Columns& to) const {
    const int64_t width = frame.simd.integer.tiling.panel_width;
    b_zero.Read(frame, first, block.columns, to.sum_terms.data());
    added.Read(frame, first, block.columns, to.offsets.data());
    scales.Read(frame, first, block.columns, to.scales.data());
    biases.Read(frame, first, block.columns, to.biases.data());
    // Unsigned numbers wrap around, as the kernel's do.
    const uint32_t zero = a_shift + (a_zero.count > 1 ? 0 : a_zero.At(frame, 0));
    const auto count = static_cast<uint32_t>(depth);
    const int32_t shift = b_shift;
    int32_t any = 0;
    for (int64_t start = 0; start < block.columns; start += width) {
      const int32_t* const sums = block.b + (start / width + 1) * panel_size - width - start;
      for (int64_t i = start, end = std::min(start + width, block.columns); i < end; ++i) {
        any |= to.sum_terms[i] = shift - to.sum_terms[i];
        to.zero_terms[i] = static_cast<int32_t>(-count * to.sum_terms[i] - sums[i]);
        to.offsets[i] = static_cast<int32_t>(to.offsets[i] + zero * to.zero_terms[i]);
      }
    }
    return any != 0;
  }

  int32_t SumOf(const uint8_t* row) const {
    uint32_t sum = 0;
    for (const DepthRun run : runs)
      sum = std::accumulate(row + run.offset, row + run.offset + run.length, sum);
    return static_cast<int32_t>(sum);
  }

  int64_t matrices;
  int64_t columns;
  int64_t depth;
  int64_t panel_size;
  Blocking blocking;
  std::vector<DepthRun> runs;
  sdk::Layout rows;
  sdk::Layout a_batch;
  sdk::Layout b_batch;
  sdk::Shape c_strides;
  sdk::ElementType type;
  int32_t a_shift;
  int32_t b_shift;
  bool is_grouped;
  bool has_relu;
  Ref<const uint8_t> a;
  Ref<const int32_t> b;
  Ref<std::byte> c;
  List<int32_t> a_zero;
  List<int32_t> b_zero;
  List<int32_t> added;
  List<float> scales;
  List<float> biases;
  List<int32_t> c_zero;
};

}  // namespace

WeightForm IntegerWeights(const Simd& simd, const sdk::Call& call, size_t index,
                          const sdk::Layout& matrices, size_t batch_rank, int64_t run) {
  const sdk::Layout batch = matrices.SelectRange(0, batch_rank);
  const sdk::Layout rows = matrices.SelectRange(batch_rank, matrices.rank() - 1);
  const int64_t depth = sdk::ElementCount(rows.shape);
  const int64_t width = simd.integer.tiling.panel_width;
  const int64_t panels = sdk::DivideUp(matrices.shape.back(), width);
  const int64_t size = PanelSize(width, depth, run);
  const uint8_t flip = call[index].type == TENON_UINT8 ? 0x80 : 0;
  sdk::Require(call[index].type == TENON_UINT8 || call[index].type == TENON_INT8,
               "the weights are ", sdk::TypeName(call[index].type), ", not int8 or uint8");
  const auto pack = [=](const uint8_t* source, int64_t panel, int32_t* packed) {
    auto* const weights = reinterpret_cast<int8_t*>(packed);
    int32_t* const sums = packed + size - width;
    const int64_t first = panel % panels * width;
    const int64_t count = std::min(width, matrices.shape.back() - first);
    const int64_t step = matrices.strides.back();
    for (int64_t k = 0; k < depth; ++k) {
      const uint8_t* from =
          source + batch.OffsetOf(panel / panels) + rows.OffsetOf(k) + first * step;
      const int64_t place = k / run * sdk::RoundUp(run, 4) + k % run;
      for (int64_t i = 0; i < count; ++i) {
        sums[i] += weights[(place / 4 * width + i) * 4 + place % 4] =
            static_cast<int8_t>(from[i * step] ^ flip);
      }
    }
  };
  return {
      sdk::StrCat("integer panels of ", width, " in runs of ", run, ", ", batch_rank,
                  " batch axes, ", matrices.shape, " by ", matrices.strides),
      sdk::ElementCount(sdk::Shape{sdk::ElementCount(batch.shape), panels, size, sizeof(int32_t)}),
      [=](std::span<const Array> inputs, std::byte* result, const sdk::ThreadPool& pool) {
        pool.ForRanges(sdk::ElementCount(batch.shape) * panels, width * depth,
                       [&](int64_t begin, int64_t end) {
                         for (int64_t panel = begin; panel < end; ++panel) {
                           pack(inputs[index].As<uint8_t>(), panel,
                                reinterpret_cast<int32_t*>(result) + panel * size);
                         }
                       });
      }};
}

Tensor AsUnsigned(Planner& planner, const Tensor& x) {
  if (x.type != TENON_INT8) return x;
  return sdk::Map(planner, x, TENON_UINT8,
                  sdk::EachElement<uint8_t>([](uint8_t byte) -> uint8_t { return byte ^ 0x80; }));
}

void PlanIntegerProduct(Planner& planner, const IntegerProduct& product) {
  const Tiling& tiling = planner.simd().integer.tiling;
  const sdk::Shape& shape = product.c.shape();
  const sdk::Layout& a = product.a.layout;
  const size_t depth_axis = product.batch.rank() + product.row_rank;
  const sdk::Layout depth_axes = Compact(a.SelectRange(depth_axis, a.rank()));
  const int64_t depth = sdk::ElementCount(depth_axes.shape);
  std::vector<DepthRun> runs;
  for (int64_t k = 0; k < depth; k += product.run)
    runs.push_back({depth_axes.OffsetOf(k), product.run});
  const int64_t channels = (product.is_grouped ? shape[0] : 1) * shape[2];
  planner.AddStep(
      IntegerStep{shape[0],
                  shape[2],
                  depth,
                  PanelSize(tiling.panel_width, depth, product.run),
                  Blocking(tiling, shape[0], shape[1], shape[2], depth / 4 + 4,
                           planner.thread_count(), /*may_own_rows=*/true),
                  std::move(runs),
                  Compact(a.SelectRange(product.batch.rank(), depth_axis)),
                  Compact(a.SelectRange(0, product.batch.rank())),
                  product.batch,
                  product.c.layout.strides,
                  product.c.type,
                  product.a_type == TENON_INT8 ? 128 : 0,
                  product.b_type == TENON_UINT8 ? 128 : 0,
                  product.is_grouped,
                  product.has_relu,
                  planner.Use<const uint8_t>(product.a),
                  planner.Use<const int32_t>(product.b),
                  planner.Use<std::byte>(product.c),
                  {planner, product.a_zero, depth_axis == 0 ? 1 : a.shape[depth_axis - 1]},
                  {planner, product.b_zero, channels},
                  {planner, product.offsets, channels},
                  {planner, product.scales, channels},
                  {planner, product.biases, channels},
                  {planner, product.c_zero, 1}});
}

}  // namespace tenon::cpu
