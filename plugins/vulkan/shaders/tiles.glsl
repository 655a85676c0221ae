// What both product shaders share: fetching one step of a tile's operands into registers, and
// writing its results. A convolution's windows are gathered here, and never exist in memory.
// kStep is the depth of a step.

PARAMETERS(ProductParams);
#include "epilogue.glsl"
#include "window.glsl"

layout(buffer_reference, std430, buffer_reference_align = 8) buffer HalfQuads { uvec2 at[]; };

// Neighbouring invocations fetch neighbouring groups of four, along a row of A or of B.
const int kLeftQuads = kStep / 4;
const int kRightQuads = tile_columns / 4;
const int kLeftCount = (tile_rows * kLeftQuads + kGroupSize - 1) / kGroupSize;
const int kRightCount = (kStep * kRightQuads + kGroupSize - 1) / kGroupSize;

vec4 fetched_left[kLeftCount];
vec4 fetched_right[kRightCount];
ivec4 pixels[kLeftCount];

Address a, b;
int rows, columns, channels, pixel_stride;
int first_row, first_column, first_depth, end_depth, first_b, first_c, first_channel;

void StartTile() {
  rows = P.rows;
  columns = P.columns;
  channels = P.channels;
  pixel_stride = P.a_pixel_stride;
  int rest = GROUP;
  first_column = rest % DivideUp(columns, tile_columns) * tile_columns;
  rest /= DivideUp(columns, tile_columns);
  first_row = rest % DivideUp(rows, tile_rows) * tile_rows;
  rest /= DivideUp(rows, tile_rows);
  const int part = rest % P.part_count;
  const int matrix = rest / P.part_count;
  first_depth = part * P.part_depth;
  end_depth = min(first_depth + P.part_depth, KERNEL.x * KERNEL.y * KERNEL.z * channels);
  a = At(P.a, matrix * P.a_batch_stride, 4);
  b = P.b;
  first_b = matrix * P.b_batch_stride;
  first_c = part * P.c_part_stride + matrix * P.c_batch_stride;
  // The matrices of a grouped convolution lie side by side in a row.
  first_channel = matrix * P.c_batch_stride % P.c_row_stride;
  if (has_window == 0) return;
  window = P.window;
  [[unroll]] for (int i = 0; i < kLeftCount; ++i) {
    pixels[i] = Unflatten(first_row + (i * kGroupSize + THREAD) / kLeftQuads, AXES(window.result));
  }
}

vec4 ReadLeft(int i, int k) {
  const int row = (i * kGroupSize + THREAD) / kLeftQuads;
  if (row >= min(tile_rows, rows - first_row) || k >= end_depth) return vec4(0);
  if (has_window == 0) return Read(a, (first_row + row) * pixel_stride + k, is_a_wide != 0);
  const int tap = k / channels;
  const int pixel = SourcePixel(pixels[i], Unflatten(tap, KERNEL).xyz);
  if (pixel < 0) return vec4(0);
  return Read(a, pixel * pixel_stride + k - tap * channels, is_a_wide != 0);
}

vec4 ReadRight(int k, int column) {
  if (k >= end_depth || column >= columns) return vec4(0);
  const int at = first_b + k * columns + column;
  if (is_b_half == 0) return Read(b, at, is_b_wide != 0);
  if (is_b_wide == 0) return vec4(unpackHalf2x16(uint(Ints(b).at[at / 2]))[at % 2], 0, 0, 0);
  const uvec2 halves = HalfQuads(At(b, at, 2)).at[0];
  return vec4(unpackHalf2x16(halves.x), unpackHalf2x16(halves.y));
}

// What lies outside the operands is 0.
void Fetch(int start) {
  [[unroll]] for (int i = 0; i < kLeftCount; ++i) {
    const int k = start + THREAD % kLeftQuads * 4;
    fetched_left[i] = ReadLeft(i, k);
    if (is_a_wide != 0) continue;
    [[unroll]] for (int j = 1; j < 4; ++j) fetched_left[i][j] = ReadLeft(i, k + j).x;
  }
  [[unroll]] for (int i = 0; i < kRightCount; ++i) {
    const int k = start + (i * kGroupSize + THREAD) / kRightQuads;
    const int column = first_column + THREAD % kRightQuads * 4;
    fetched_right[i] = ReadRight(k, column);
    if (is_b_wide != 0) continue;
    [[unroll]] for (int j = 1; j < 4; ++j) fetched_right[i][j] = ReadRight(k, column + j).x;
  }
}

// Four neighbouring sums, by their place in the tile.
void WriteSums(int row, int column, vec4 sums) {
  row += first_row;
  column += first_column;
  if (row >= rows || column >= columns) return;
  const int at = first_c + row * P.c_row_stride + column;
  if (is_c_wide != 0) {
    Write(P.c, at, true, Finish(sums, first_channel + column, at, true));
    return;
  }
  [[dont_unroll]] for (int j = 0; j < min(4, columns - column); ++j, sums = sums.yzwx) {
    Write(P.c, at + j, false, Finish(sums, first_channel + column + j, at + j, false));
  }
}
