// The kernel multiplies uint8 by int8. An operand of the other type has its top bit flipped, which
// moves its zero point by 128.

#include "plugins/cpu/ops/quantized/product.h"

#include <numeric>

#include "tenon/sdk/planning/kernels/elementwise.h"

namespace tenon::cpu {
namespace {

constexpr int64_t kMaxPanelWidth = 64;
constexpr int64_t kBlockRows = 48;

// A panel holds its weights, and then the int32 sum of each column.
int64_t PanelSize(int64_t width, int64_t depth) { return width * (sdk::RoundUp(depth, 4) + 4); }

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

  int64_t count;
  Ref<const T> data;
};

struct IntegerStep {
  void operator()(const Frame& frame) const {
    const int64_t blocks = sdk::DivideUp(rows, kBlockRows);
    const int64_t panels = sdk::DivideUp(columns, frame.simd.integer.panel_width);
    const int32_t* zeros = frame[b_zero.data];
    const bool needs_sums = b_zero.count == 0
                                ? b_shift != 0
                                : std::any_of(zeros, zeros + b_zero.count,
                                              [&](int32_t zero) { return zero != b_shift; });
    const int64_t padded = sdk::RoundUp(depth, 4);
    frame.pool.ForRanges(
        needs_sums ? matrices * rows : 0, depth / 8, [&](int64_t begin, int64_t end) {
          for (int64_t row = begin; row < end; ++row) {
            frame[row_sums][row] =
                std::accumulate(frame[a] + row * padded, frame[a] + row * padded + depth, 0);
          }
        });
    // The larger operand is read once.
    const bool by_rows = rows > columns;
    frame.pool.ForRanges(matrices * blocks * panels, std::min(rows, kBlockRows) * depth / 4,
                         [&](int64_t begin, int64_t end) {
                           for (int64_t task = begin; task < end; ++task) {
                             const int64_t index = task % (blocks * panels);
                             Multiply(frame, task / (blocks * panels),
                                      (by_rows ? index / panels : index % blocks) * kBlockRows,
                                      by_rows ? index % panels : index / blocks);
                           }
                         });
  }

  void Multiply(const Frame& frame, int64_t matrix, int64_t row, int64_t panel) const {
    const int64_t width = frame.simd.integer.panel_width;
    const int64_t padded = sdk::RoundUp(depth, 4);
    const int64_t count = std::min(width, columns - panel * width);
    const int64_t height = std::min(kBlockRows, rows - row);
    const int8_t* weights =
        frame[b] +
        (batch.OffsetOf(matrix) * sdk::DivideUp(columns, width) + panel) * PanelSize(width, depth);
    const auto* column_sums = reinterpret_cast<const int32_t*>(weights + width * padded);
    const int64_t first = (is_grouped ? matrix * columns : 0) + panel * width;
    std::array<std::array<int32_t, kMaxPanelWidth>, 4> ints{};
    std::array<std::array<float, kMaxPanelWidth>, 2> floats{};
    auto& [row_zeros, zero_terms, sum_terms, added] = ints;
    b_zero.Read(frame, first, count, sum_terms.data());
    offsets.Read(frame, first, count, added.data());
    scales.Read(frame, first, count, floats[0].data());
    biases.Read(frame, first, count, floats[1].data());
    for (int64_t i = 0; i < count; ++i) {
      sum_terms[i] = b_shift - sum_terms[i];
      zero_terms[i] = static_cast<int32_t>(-depth * sum_terms[i] - column_sums[i]);
    }
    a_zero.Read(frame, 0, a_zero.count > 1 ? 0 : height, row_zeros.data());
    for (int64_t i = 0; i < height; ++i) {
      row_zeros[i] =
          a_shift + (a_zero.count > 1 ? frame[a_zero.data][(matrix * rows + row + i) % a_zero.count]
                                      : row_zeros[i]);
    }
    int32_t zero_point = 0;
    c_zero.Read(frame, 0, 1, &zero_point);
    const int64_t element = matrix * c_strides[0] + row * c_strides[1] + panel * width;
    frame.simd.integer.multiply(
        {frame[a] + (matrix * rows + row) * padded, weights, height, padded, count,
         row_zeros.data(), frame[row_sums] + matrix * rows + row, zero_terms.data(),
         sum_terms.data(), added.data(), floats[0].data(), floats[1].data(), type, zero_point,
         has_relu ? zero_point : -128, frame[c] + element * sdk::ElementSize(type), c_strides[1]});
  }

  int64_t matrices;
  int64_t rows;
  int64_t columns;
  int64_t depth;
  sdk::Layout batch;
  sdk::Shape c_strides;
  sdk::ElementType type;
  int32_t a_shift;
  int32_t b_shift;
  bool is_grouped;
  bool has_relu;
  Ref<const uint8_t> a;
  Ref<const int8_t> b;
  Ref<std::byte> c;
  Ref<int32_t> row_sums;
  List<int32_t> a_zero;
  List<int32_t> b_zero;
  List<int32_t> offsets;
  List<float> scales;
  List<float> biases;
  List<int32_t> c_zero;
};

}  // namespace

WeightForm IntegerWeights(const Simd& simd, const sdk::Call& call, size_t index,
                          const sdk::Layout& matrices, size_t batch_rank) {
  const sdk::Layout batch = matrices.SelectRange(0, batch_rank);
  const sdk::Layout rows = matrices.SelectRange(batch_rank, matrices.rank() - 1);
  const int64_t depth = sdk::ElementCount(rows.shape);
  const int64_t width = simd.integer.panel_width;
  const int64_t panels = sdk::DivideUp(matrices.shape.back(), width);
  const uint8_t flip = call[index].type == TENON_UINT8 ? 0x80 : 0;
  sdk::Require(call[index].type == TENON_UINT8 || call[index].type == TENON_INT8,
               "the weights are ", sdk::TypeName(call[index].type), ", not int8 or uint8");
  return {sdk::StrCat("integer panels of ", width, ", ", batch_rank, " batch axes, ",
                      matrices.shape, " by ", matrices.strides),
          sdk::ElementCount(
              sdk::Shape{sdk::ElementCount(batch.shape), panels, PanelSize(width, depth)}),
          [=](std::span<const Array> inputs, std::byte* result, const sdk::ThreadPool& pool) {
            pool.ForRanges(
                sdk::ElementCount(batch.shape) * panels, width * depth,
                [&](int64_t begin, int64_t end) {
                  for (int64_t panel = begin; panel < end; ++panel) {
                    auto* const weights =
                        reinterpret_cast<int8_t*>(result + panel * PanelSize(width, depth));
                    auto* const sums =
                        reinterpret_cast<int32_t*>(weights + width * sdk::RoundUp(depth, 4));
                    const int64_t first = panel % panels * width;
                    const int64_t count = std::min(width, matrices.shape.back() - first);
                    const int64_t step = matrices.strides.back();
                    for (int64_t k = 0; k < depth; ++k) {
                      const uint8_t* from = inputs[index].As<uint8_t>() +
                                            batch.OffsetOf(panel / panels) + rows.OffsetOf(k) +
                                            first * step;
                      for (int64_t i = 0; i < count; ++i) {
                        sums[i] += weights[(k / 4 * width + i) * 4 + k % 4] =
                            static_cast<int8_t>(from[i * step] ^ flip);
                      }
                    }
                  }
                });
          }};
}

void PlanIntegerProduct(Planner& planner, const IntegerProduct& product) {
  const sdk::Shape& shape = product.c.shape();
  const size_t depth_axis = product.batch.rank() + product.row_rank;
  const int64_t depth = sdk::ElementCount(sdk::Dims(product.a.shape()).subspan(depth_axis));
  Tensor a = product.a;
  if (depth % 4 != 0) {  // What lies in the padding meets weights of zero.
    sdk::Layout rows = sdk::Layout::Dense(a.shape());
    for (size_t axis = 0; axis < depth_axis; ++axis)
      rows.strides[axis] = rows.strides[axis] / depth * sdk::RoundUp(depth, 4);
    a = planner.New(a.type, {shape[0], shape[1], sdk::RoundUp(depth, 4)});
    planner.Copy(product.a, a.With(rows));
  }
  a = planner.Dense(a);
  if (a.type == TENON_INT8) {
    a = sdk::Map(planner, a, TENON_UINT8,
                 sdk::EachElement<uint8_t>([](uint8_t x) -> uint8_t { return x ^ 0x80; }));
  }
  const int64_t channels = (product.is_grouped ? shape[0] : 1) * shape[2];
  planner.AddStep(IntegerStep{
      shape[0],
      shape[1],
      shape[2],
      depth,
      product.batch,
      product.c.layout.strides,
      product.c.type,
      product.a.type == TENON_INT8 ? 128 : 0,
      product.b_type == TENON_UINT8 ? 128 : 0,
      product.is_grouped,
      product.has_relu,
      planner.Use<const uint8_t>(a),
      planner.Use<const int8_t>(product.b),
      planner.Use<std::byte>(product.c),
      planner.Use<int32_t>(planner.New(TENON_INT32, {shape[0], shape[1]})),
      {planner, product.a_zero, depth_axis == 0 ? 1 : product.a.shape()[depth_axis - 1]},
      {planner, product.b_zero, channels},
      {planner, product.offsets, channels},
      {planner, product.scales, channels},
      {planner, product.biases, channels},
      {planner, product.c_zero, 1}});
}

}  // namespace tenon::cpu
