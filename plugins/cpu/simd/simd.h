// The vectorised loops. Each is written once, compiled for every instruction set, and reached
// through the tables below. They know pointers and sizes, and nothing of graphs or threads.

#ifndef TENON_PLUGINS_CPU_SIMD_SIMD_H_
#define TENON_PLUGINS_CPU_SIMD_SIMD_H_

#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tenon/sdk/ops/binary.h"
#include "tenon/sdk/ops/reduce.h"
#include "tenon/sdk/ops/unary.h"
#include "tenon/sdk/ops/window.h"

namespace tenon::cpu {

// result = activation(result * scale[column] + bias[column] + residual). Each pointer may be null.
struct Epilogue {
  const float* scale = nullptr;
  const float* bias = nullptr;
  const float* residual = nullptr;  // Laid out like the result.
  sdk::Activation activation;

  // For the part of the result that starts at this column and element.
  Epilogue At(int64_t column, int64_t element) const {
    return {scale != nullptr ? scale + column : nullptr, bias != nullptr ? bias + column : nullptr,
            residual != nullptr ? residual + element : nullptr, activation};
  }
};

// Consecutive elements within a row of A.
struct DepthRun {
  int64_t offset;
  int64_t length;
};

// As much of a product's depth as lets one panel of B stay in the first-level cache.
struct DepthSlice {
  int64_t begin = 0;
  int64_t depth = 0;
  std::vector<DepthRun> runs;
};

// C = epilogue(A B). Row r of A is a[row_offsets[r] + run.offset + i] over the runs of the slices,
// which covers strided matrices and convolution windows alike. B is packed: panels of panel_width
// columns, each row-major, the last only as wide as whole vectors need and padded with zeros.
struct GemmBlock {
  const float* a;
  std::span<const int64_t> row_offsets;
  std::span<const DepthSlice> slices;  // At least one.
  const float* b;
  int64_t columns;
  float* c;
  int64_t c_stride;
  Epilogue epilogue;
};

struct GemmFunctions {
  int64_t lanes;
  int64_t tile_rows;
  int64_t panel_width;
  int64_t slice_depth;
  void (*multiply)(const GemmBlock& block);
};

// A matrix whose neighbouring columns are either adjacent or the same element.
struct BinaryOperand {
  const float* data;
  int64_t row_stride;
  bool is_repeated;
};

struct ElementwiseFunctions {
  void (*unary)(const sdk::Activation& function, const float* x, float* y, int64_t count);
  // Add, Sub, Mul, Div, Min and Max.
  void (*binary)(sdk::Binary op, BinaryOperand a, BinaryOperand b, float* y, int64_t y_stride,
                 int64_t rows, int64_t columns);
};

// y = softmax(x * scale + mask)
struct SoftmaxOptions {
  float scale = 1;
  const float* mask = nullptr;
  bool nan_to_zero = false;
  bool takes_logarithm = false;
  float sink = -INFINITY;  // One more score, which takes its share but has no result.
};

struct Moments {
  float mean;
  float inverse_deviation;
};

struct RowFunctions {
  void (*softmax)(const float* x, float* y, int64_t count, const SoftmaxOptions& options);
  // `scale` and `bias` may be null.
  Moments (*layer_norm)(const float* x, float* y, int64_t count, const float* scale,
                        const float* bias, float epsilon);
  float (*reduce_row)(sdk::Reduction op, const float* x, int64_t count);
  void (*reduce_columns)(sdk::Reduction op, const float* x, int64_t rows, int64_t stride,
                         int64_t columns, float* y);
  // The least and the largest of zero and the elements that are numbers.
  std::pair<float, float> (*range)(const float* x, int64_t count);
  // The index of the first element that equals `value`, or else `count`.
  int64_t (*find)(const float* x, int64_t count, float value);
};

enum class WindowOp : uint8_t { kConvolve, kMax, kAverage, kAverageWithPadding };

// The taps of one outer spatial axis that fall on the input.
struct OuterTaps {
  int64_t count;
  int64_t input_step;
  int64_t weight_step;
};

// One output row of a channels-last pool or depthwise convolution.
struct WindowRow {
  WindowOp op;
  int64_t channels;
  sdk::WindowAxis width;
  OuterTaps depth;
  OuterTaps height;
  int64_t counted_taps;  // What the outer axes contribute to an average's divisor.
  const float* input;    // At the first of the outer taps, as are the weights.
  const float* weights;  // [taps..., channels]
  float* output;
  Epilogue epilogue;
};

struct WindowFunctions {
  void (*slide)(const WindowRow& row);
};

// One tile of a Winograd convolution's channels-last result, or the part of it that exists.
struct WinogradOutput {
  const float* points;  // [point, channel]
  int64_t channels;
  int64_t rows;
  int64_t columns;
  float* result;
  int64_t row_stride;
  int64_t pixel_stride;
  Epilogue epilogue;
};

// The transforms between squares of pixels and the (tile + 2)^2 points at which they are
// multiplied.
struct WinogradMethod {
  int64_t tile;
  // From [9, count] to [points, count], for whole vectors. False if a weight is not safely finite.
  bool (*kernels)(const float* taps, int64_t count, float* points);
  // From one pointer per pixel of the square to points that lie `stride` apart. It writes whole
  // vectors.
  void (*input)(const float* const* pixels, int64_t channels, float* points, int64_t stride);
  void (*output)(const WinogradOutput& tile);
};

struct WinogradFunctions {
  WinogradMethod small;
  WinogradMethod large;
};

// Functions that nothing is fused with. kElu is beta * (x > 0 ? x : alpha * expm1(x / gamma)).
enum class Function : uint8_t {
  kAcos,
  kAsin,
  kAtan,
  kCos,
  kElu,
  kMish,
  kRound,
  kSin,
  kSoftplus,
  kSoftsign
};

struct MathCall {
  Function function;
  float alpha = 1;
  float beta = 1;
  float gamma = 1;
};

struct MathFunctions {
  void (*apply)(const MathCall& call, const float* x, float* y, int64_t count);
  void (*from_half)(const uint16_t* x, float* y, int64_t count);
  void (*to_half)(const float* x, uint16_t* y, int64_t count);
  void (*to_int64)(const float* x, int64_t* y, int64_t count);
  // Bytes are int8 if `is_signed`, or else uint8.
  void (*quantize)(const float* x, float scale, int32_t zero_point, bool is_signed, uint8_t* y,
                   int64_t count);
  void (*dequantize)(const uint8_t* x, float scale, int32_t zero_point, bool is_signed, float* y,
                     int64_t count);
  // `depth` rows of `width` weights, each code * scale + shift. With 4 bits, a byte holds two rows.
  void (*expand)(const uint8_t* codes, int64_t bits, const float* scales, const float* shifts,
                 int64_t depth, int64_t width, float* y);
};

// One panel of an integer product. Each sum is
//   A B + row_zeros[row] * zero_terms[column] + row_sums[row] * sum_terms[column] +
//   offsets[column].
// It is stored as int32, or as sum * scales[column] + biases[column]: a float, or rounded to a byte
// from `lowest` up. The arrays by column cover the whole panel.
struct IntegerBlock {
  const uint8_t* a;  // [rows, depth], where the depth is a multiple of 4.
  const int8_t* b;   // [depth / 4, panel_width, 4]
  int64_t rows;
  int64_t depth;
  int64_t columns;
  const int32_t* row_zeros;
  const int32_t* row_sums;
  const int32_t* zero_terms;
  const int32_t* sum_terms;
  const int32_t* offsets;
  const float* scales;
  const float* biases;
  sdk::ElementType type;
  int32_t zero_point;
  int32_t lowest;
  void* c;
  int64_t c_stride;
};

struct IntegerFunctions {
  int64_t panel_width;
  void (*multiply)(const IntegerBlock& block);
};

// The loops of one instruction set.
struct Simd {
  // The instruction sets that this processor runs, best first, such as "avx2".
  static std::vector<std::string> Available();

  // Takes one of those names, or "best".
  static Simd Named(std::string_view name);

  std::string name;
  GemmFunctions gemm;
  ElementwiseFunctions elementwise;
  RowFunctions rows;
  WindowFunctions window;
  WinogradFunctions winograd;
  MathFunctions math;
  IntegerFunctions integer;
};

// `target` indexes Highway's dispatch tables.
GemmFunctions GemmFunctionsFor(size_t target);
ElementwiseFunctions ElementwiseFunctionsFor(size_t target);
MathFunctions MathFunctionsFor(size_t target);
RowFunctions RowFunctionsFor(size_t target);
WindowFunctions WindowFunctionsFor(size_t target);
WinogradFunctions WinogradFunctionsFor(size_t target);
// This takes Highway's own number for a target, since it has one more: AVX-512 with VNNI.
IntegerFunctions IntegerFunctionsOn(int64_t target);

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_SIMD_SIMD_H_
