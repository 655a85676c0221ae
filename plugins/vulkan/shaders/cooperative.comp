#version 460
// Matrix products and convolutions on cooperative matrices: float16 factors and float32 sums.
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#include "common.glsl"
#include "product.inc"

const int kStep = kPartUnit;
#include "tiles.glsl"

#define Left coopmat<float16_t, gl_ScopeSubgroup, matrix_rows, matrix_depth, gl_MatrixUseA>
#define Right coopmat<float16_t, gl_ScopeSubgroup, matrix_depth, matrix_columns, gl_MatrixUseB>
#define Sums coopmat<float, gl_ScopeSubgroup, matrix_rows, matrix_columns, gl_MatrixUseAccumulator>

// Matrices per subgroup.
const int kDown = tile_rows / matrix_rows * lanes / subgroup_count;
const int kAcross = tile_columns / matrix_columns / lanes;

// Padded by 16 bytes, which keeps rows aligned and moves them to different banks.
const int kLeftStride = kLeftQuads + 2;
const int kRightStride = kRightQuads + 2;
shared f16vec4 left[tile_rows * kLeftStride];
shared f16vec4 right[kStep * kRightStride];
shared vec4 results[tile_rows * tile_columns / 4 + 1];

Sums sums[kDown * kAcross];

// Adds the step that is in shared memory.
void Multiply(int own_row, int own_column) {
  [[unroll]] for (int k = 0; k < kStep; k += matrix_depth) {
    Right weights[kAcross];
    [[unroll]] for (int j = 0; j < kAcross; ++j) {
      coopMatLoad(weights[j], right, k * kRightStride + (own_column + j * matrix_columns) / 4,
                  kRightStride, gl_CooperativeMatrixLayoutRowMajor);
    }
    [[unroll]] for (int i = 0; i < kDown; ++i) {
      Left factors;
      coopMatLoad(factors, left, (own_row + i * matrix_rows) * kLeftStride + k / 4, kLeftStride,
                  gl_CooperativeMatrixLayoutRowMajor);
      [[unroll]] for (int j = 0; j < kAcross; ++j) {
        sums[i * kAcross + j] = coopMatMulAdd(factors, weights[j], sums[i * kAcross + j]);
      }
    }
  }
}

void main() {
  if (GROUP >= launch.group_count) return;
  StartTile();
  const int own_row = int(gl_SubgroupID) / lanes * kDown * matrix_rows;
  const int own_column = int(gl_SubgroupID) % lanes * kAcross * matrix_columns;
  [[unroll]] for (int i = 0; i < kDown * kAcross; ++i) sums[i] = Sums(0);

  for (int start = first_depth; start < end_depth + kStep; start += kStep) {
    Fetch(start);
    if (start != first_depth) Multiply(own_row, own_column);
    barrier();
    [[unroll]] for (int i = 0; i < kLeftCount; ++i) {
      const int slot = i * kGroupSize + THREAD;
      left[slot / kLeftQuads * kLeftStride + slot % kLeftQuads] = f16vec4(fetched_left[i]);
    }
    [[unroll]] for (int i = 0; i < kRightCount; ++i) {
      const int slot = i * kGroupSize + THREAD;
      right[slot / kRightQuads * kRightStride + slot % kRightQuads] = f16vec4(fetched_right[i]);
    }
    barrier();
  }

  // Only memory shows which invocation has which sum.
  [[unroll]] for (int i = 0; i < kDown * kAcross; ++i) {
    const int row = own_row + i / kAcross * matrix_rows;
    const int column = own_column + i % kAcross * matrix_columns;
    coopMatStore(sums[i], results, row * kRightQuads + column / 4, kRightQuads,
                 gl_CooperativeMatrixLayoutRowMajor);
  }
  barrier();
  for (int slot = THREAD; slot < tile_rows * kRightQuads; slot += kGroupSize) {
    WriteSums(slot / kRightQuads, slot % kRightQuads * 4, results[slot]);
  }
}
