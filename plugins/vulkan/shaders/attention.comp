#version 460
// Attention without the matrix of scores. A workgroup takes some queries of one head through the
// keys a block at a time, and rescales its sums whenever a row's maximum grows. An invocation has
// two queries, with four of a block's scores and eight of the result's columns for each.
#include "common.glsl"
#include "attention.inc"
PARAMETERS(AttentionParams);

const int kResult = 0, kQuery = 1, kKey = 2, kValue = 3, kMask = 4;
const int kLanes = 8;
const int kKeysPerBlock = 4 * kLanes;
const int kQuads = kColumnsPerGroup / 4;
const int kQuadsEach = width > 4 * kLanes ? 2 : 1;

// Rows are padded, so that neighbouring ones lie in different banks.
shared vec4 queries[kQueriesPerGroup][kQuads + 1];
shared vec4 block[kKeysPerBlock][kQuads + 1];  // The keys, and then the values.
shared vec4 weights[kQueriesPerGroup][kLanes + 1];
shared float tops[kQueriesPerGroup][kLanes + 1];

struct Matrix {
  Address data;
  int row_stride;
  int column_stride;
};

Matrix HeadOf(int view, int head) {
  int offset = 0;
  for (int axis = 2; axis < P.rank; head /= P.sizes[axis], ++axis) {
    offset += head % P.sizes[axis] * P.views[view].strides[axis];
  }
  return Matrix(At(P.views[view].data, offset, 4), P.views[view].strides[1], P.views[view].strides[0]);
}

float Element(Matrix matrix, int row, int column) {
  return Read(matrix.data, row * matrix.row_stride + column * matrix.column_stride, false).x;
}

// This invocation's i-th part of the 32 x 64 elements from a corner. Past the end they are 0.
vec4 Fetch(Matrix matrix, int i, ivec2 corner, ivec2 end) {
  const int slot = i * kGroupSize + THREAD;
  const ivec2 at = corner + ivec2(slot / kQuads, slot % kQuads * 4);
  vec4 quad = vec4(0);
  [[unroll]] for (int j = 0; j < 4; ++j) {
    if (at.x < end.x && at.y + j < end.y) quad[j] = Element(matrix, at.x, at.y + j);
  }
  return quad;
}

#define FILL(tile, matrix, corner, end, scale)                                                    \
  [[unroll]] for (int i = 0; i < kKeysPerBlock * kQuads / kGroupSize; ++i) {                      \
    tile[(i * kGroupSize + THREAD) / kQuads][THREAD % kQuads] = Fetch(matrix, i, corner, end) * scale; \
  }

// Until a row has a finite score, there is nothing to shift by.
float Shift(float top) { return IsInfinite(top) && top < 0 ? 0 : top; }

void main() {
  if (GROUP >= launch.group_count) return;
  const int query_count = P.sizes[1];
  const int keys = P.keys;
  const int across = DivideUp(width, kColumnsPerGroup);
  const int down = DivideUp(query_count, kQueriesPerGroup);
  const int first_column = GROUP % across * kColumnsPerGroup;
  const int first_query = GROUP / across % down * kQueriesPerGroup;
  const int head = GROUP / across / down;
  const Matrix query = HeadOf(kQuery, head);
  const Matrix transposed = HeadOf(kKey, head);
  const Matrix key = Matrix(transposed.data, transposed.column_stride, transposed.row_stride);
  const Matrix value = HeadOf(kValue, head);
  const Matrix mask = HeadOf(kMask, head);
  const int lane = THREAD % kLanes;
  const int own = THREAD / kLanes * 2;

  vec4 sums[2][2] = {{vec4(0), vec4(0)}, {vec4(0), vec4(0)}};
  vec2 totals = vec2(0);
  vec2 highest = vec2(-INFINITY);
  for (int first_key = 0; first_key < keys; first_key += kKeysPerBlock) {
    vec4 scores[2] = {vec4(0), vec4(0)};
    for (int start = 0; start < depth; start += kColumnsPerGroup) {
      barrier();
      if (first_key == 0 || depth > kColumnsPerGroup) {
        FILL(queries, query, ivec2(first_query, start), ivec2(query_count, depth), P.query_scale)
      }
      FILL(block, key, ivec2(first_key, start), ivec2(keys, depth), P.key_scale)
      barrier();
      for (int quad = 0; quad < min(kQuads, DivideUp(depth - start, 4)); ++quad) {
        [[unroll]] for (int j = 0; j < 4; ++j) {
          const vec4 factors = block[j * kLanes + lane][quad];
          [[unroll]] for (int q = 0; q < 2; ++q) scores[q][j] += dot(queries[own + q][quad], factors);
        }
      }
    }
    [[unroll]] for (int q = 0; q < 2; ++q) {
      scores[q] *= P.score_scale;
      [[unroll]] for (int j = 0; j < 4; ++j) {
        const int k = first_key + j * kLanes + lane;
        if (k >= keys) {
          scores[q][j] = -INFINITY;
        } else if (has_mask != 0) {
          scores[q][j] += Element(mask, min(first_query + own + q, query_count - 1), k);
        }
      }
      tops[own + q][lane] = max(max(scores[q].x, scores[q].y), max(scores[q].z, scores[q].w));
    }
    barrier();
    [[unroll]] for (int q = 0; q < 2; ++q) {
      float top = highest[q];
      [[unroll]] for (int other = 0; other < kLanes; ++other) top = max(top, tops[own + q][other]);
      const float shrinkage = QuickExp(highest[q] - Shift(top));
      highest[q] = top;
      totals[q] *= shrinkage;
      [[unroll]] for (int c = 0; c < kQuadsEach; ++c) sums[q][c] *= shrinkage;
      [[unroll]] for (int j = 0; j < 4; ++j) scores[q][j] = QuickExp(scores[q][j] - Shift(top));
      weights[own + q][lane] = scores[q];
    }
    FILL(block, value, ivec2(first_key, first_column), ivec2(keys, width), 1)
    barrier();
    for (int other = 0; other < kLanes; ++other) {
      const vec4 shares[2] = {weights[own][other], weights[own + 1][other]};
      totals += vec2(dot(shares[0], vec4(1)), dot(shares[1], vec4(1)));
      [[unroll]] for (int j = 0; j < 4 * kQuadsEach; ++j) {
        const vec4 values = block[j % 4 * kLanes + other][j / 4 * kLanes + lane];
        [[unroll]] for (int q = 0; q < 2; ++q) sums[q][j / 4] += shares[q][j % 4] * values;
      }
    }
  }

  const Matrix result = HeadOf(kResult, head);
  [[unroll]] for (int q = 0; q < 2; ++q) {
    const int row = first_query + own + q;
    const bool is_undefined = IsNan(totals[q]) || totals[q] == 0;
    [[unroll]] for (int j = 0; j < 4 * kQuadsEach; ++j) {
      const int column = first_column + (j / 4 * kLanes + lane) * 4 + j % 4;
      if (row >= query_count || column >= width) continue;
      const float mixed = !is_undefined ? sums[q][j / 4][j % 4] / totals[q] : P.nan_to_zero != 0 ? 0 : NAN;
      Write(result.data, row * result.row_stride + column * result.column_stride, false, vec4(mixed));
    }
  }
}
