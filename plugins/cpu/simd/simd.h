// The vectorised loops. Each is written once, compiled for every instruction set, and reached
// through the tables below. They know pointers and sizes, and nothing of graphs or threads.

#ifndef TENON_PLUGINS_CPU_SIMD_SIMD_H_
#define TENON_PLUGINS_CPU_SIMD_SIMD_H_

#include <array>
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

// One slice of a block of A, and the block of C, should stay in the second-level cache together.
inline constexpr int64_t kMaxBlockRows = 144;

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
  bool is_cached =
      false;  // B was just made. What follows it may be another thread's, so is not fetched.
};

struct Tiling {
  int64_t lanes;
  int64_t tile_rows;
  int64_t panel_width;
  int64_t slice_depth;  // A slice has up to half as much again.
};

struct GemmFunctions : Tiling {
  void (*multiply)(const GemmBlock& block);
  void (*activate)(const GemmBlock& block);  // What a staged method leaves undone.
};

// Its `b` is a whole prepared matrix, and the activation is left to the caller unless it is a
// clamp.
struct StagedBlock : GemmBlock {
  int64_t depth() const { return slices.back().begin + slices.back().depth; }

  int64_t first_column;
  int64_t all_columns;
  float* scratch;  // StagedMethod::row_size for each row, and two more.
  bool is_staged;  // There is one slice, and the scratch still has these rows.
};

// A faster product, which first copies rows of A into a form of its own, and has one for B too.
struct StagedMethod {
  Tiling tiling;
  const char* name;
  int64_t row_size;
  int64_t block_width;    // It is fastest on multiples of this many columns.
  bool prepares_quickly;  // Enough to do so in each run.
  // Whether a B of this size repays the copy.
  bool (*suits)(int64_t depth, int64_t columns);
  int64_t (*size)(std::span<const DepthSlice> slices, int64_t columns);
  // False if it cannot multiply by these weights accurately. The panels may lie at the start of the
  // result, and must if that is no smaller than they are.
  bool (*prepare)(float* panels, std::span<const DepthSlice> slices, int64_t columns,
                  float* result);
  void (*multiply)(const StagedBlock& block);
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

struct Moments {
  float mean;
  float inverse_deviation;
};

struct RowFunctions {
  void (*softmax)(const float* x, float* y, int64_t count, bool takes_logarithm);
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

// Bytes that stand for (byte - zero_point) * scale. The difference is called steps.
struct ByteCoding {
  float LeastStep() const { return static_cast<float>((is_signed ? -128 : 0) - zero_point); }

  float scale;
  int32_t zero_point;
  bool is_signed;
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
  int64_t channels;      // Those that the input has.
  int64_t all_channels;  // Of the weights and the output.
  sdk::WindowAxis width;
  OuterTaps depth;
  OuterTaps height;
  int64_t counted_taps;  // What the outer axes contribute to an average's divisor.
  const void* input;     // At the first of the outer taps, as are the weights.
  const float* weights;  // [taps..., channels]
  void* output;
  Epilogue epilogue;
  // If a convolution's input and output are bytes. It then computes in steps.
  bool has_bytes = false;
  std::array<ByteCoding, 2> codings{};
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
};

// Blocks of one panel of small codes, as wide as GemmFunctions' panels. A block holds a float scale
// for each column, perhaps a float shift, and then words of 32 bits. A word holds one column's
// codes for four rows in its bytes, and with 4 bits, the next four in their upper halves. Each
// weight is (code - 2^(bits - 1)) * scale + shift.
struct CodePanel {
  const float* data;
  int64_t blocks;
  int64_t block;  // In rows.
  int64_t bits;
  bool has_shifts;
  int64_t block_size;  // In floats.
};

// Rows of int8 in the same blocks. Each block has two numbers: its scale, and the sum of its
// values.
struct QuantizedRows {
  const int8_t* bytes;
  const float* numbers;
  int64_t count;
};

struct QuantizedFunctions {
  void (*quantize)(const float* x, ByteCoding coding, uint8_t* y, int64_t count);
  void (*dequantize)(const uint8_t* x, ByteCoding coding, float* y, int64_t count);
  void (*add)(const uint8_t* a, const uint8_t* b, std::array<ByteCoding, 3> codings, bool has_relu,
              uint8_t* y, int64_t count);
  // Makes one of QuantizedRows.
  void (*quantize_blocks)(const float* x, int64_t depth, int64_t block, int8_t* bytes,
                          float* numbers);
  // Into a panel of floats for this many columns.
  void (*expand)(const CodePanel& panel, int64_t columns, float* y);
  // The rows of A hold whole blocks, and those of C a whole panel.
  void (*multiply_few)(const CodePanel& panel, const float* a, int64_t rows, float* c);
  // From such sums to their columns of the result.
  void (*finish)(const float* sums, int64_t rows, int64_t columns, const Epilogue& epilogue,
                 float* c, int64_t stride);
};

// A block of an integer product. Each sum is A B + offsets[column] + the products of the terms. It
// is stored as int32, or as sum * scales[column] + biases[column]: a float, or rounded to a byte
// from `lowest` up. The arrays by column are read in whole panels.
struct IntegerBlock {
  struct Term {
    const int32_t* by_row;
    const int32_t* by_column;
  };

  const uint8_t* a;
  std::span<const int64_t> row_offsets;
  std::span<const DepthRun> runs;
  const int32_t* b;  // Panels, in which each word holds one column's weights for four rows.
  int64_t panel_size;
  int64_t columns;
  const int32_t* offsets;
  std::span<const Term> terms;
  const float* scales;
  const float* biases;
  sdk::ElementType type;
  int32_t zero_point;
  int32_t lowest;
  void* c;
  int64_t c_stride;
};

struct IntegerFunctions {
  Tiling tiling;
  void (*multiply)(const IntegerBlock& block);
  // As multiply_few. It is null where floats are as fast.
  void (*multiply_codes)(const CodePanel& panel, const QuantizedRows& a, float* c);
};

struct Matrix {
  const float* Row(int64_t row) const { return data + row * stride; }

  const float* data;
  int64_t stride;
  int64_t rows;
  int64_t columns;
};

// Some keys' scores, which become exp(score * scale + mask - top). The rows hold whole vectors.
struct ScoreBlock {
  float* scores;
  int64_t stride;
  int64_t rows;
  int64_t keys;
  float scale;
  const float* mask;
  int64_t mask_stride;
  float* tops;  // These two are updated: each row's largest score, and its sum of powers.
  float* totals;
  float* factors;  // Gets what the earlier keys' powers must be multiplied by.
};

struct AttentionFunctions {
  // Both make panels: one with the source's rows as its columns, and one of the source as it is.
  void (*pack_columns)(Matrix source, float scale, const Tiling& tiling, float* panels);
  void (*pack_rows)(Matrix source, const Tiling& tiling, float* panels);
  // The two products for one query. The first writes whole vectors.
  void (*dots)(const float* query, Matrix keys, float scale, float* scores);
  void (*mix)(const float* weights, Matrix values, bool resumes, float* result);
  void (*exponentiate)(const ScoreBlock& block);
};

// The loops of one instruction set.
struct Simd {
  // The instruction sets that this processor runs, best first, such as "avx2".
  static std::vector<std::string> Available();

  // Takes one of those names, or "best".
  static Simd Named(std::string_view name);

  // Whether the staged methods run here.
  bool CanStage() const;
  // `pairing` is on, off or auto.
  void ChooseStaged(bool allows_bfloat16, std::string_view pairing);

  std::string name;
  GemmFunctions gemm;
  ElementwiseFunctions elementwise;
  RowFunctions rows;
  WindowFunctions window;
  WinogradFunctions winograd;
  MathFunctions math;
  QuantizedFunctions quantized;
  AttentionFunctions attention;
  IntegerFunctions integer;
  const StagedMethod* staged = nullptr;
};

// `target` indexes Highway's dispatch tables.
GemmFunctions GemmFunctionsFor(size_t target);
ElementwiseFunctions ElementwiseFunctionsFor(size_t target);
MathFunctions MathFunctionsFor(size_t target);
RowFunctions RowFunctionsFor(size_t target);
QuantizedFunctions QuantizedFunctionsFor(size_t target);
AttentionFunctions AttentionFunctionsFor(size_t target);
WindowFunctions WindowFunctionsFor(size_t target);
WinogradFunctions WinogradFunctionsFor(size_t target);
// This takes Highway's own number for a target, since it has one more: AVX-512 with VNNI.
IntegerFunctions IntegerFunctionsOn(int64_t target);
const StagedMethod* PairedMethod();
const StagedMethod* Bfloat16Method();

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_SIMD_SIMD_H_
