#version 460
// Matrix products and convolutions. A workgroup takes one tile through shared memory, and each
// invocation keeps up to 8 x 8 sums in registers. The next step's loads overlap this one's sums.
#include "common.glsl"
#include "product.inc"

const int kStep = 16;
#include "tiles.glsl"

const int kBands = kGroupSize / lanes;
const int kRowsEach = (tile_rows + kBands - 1) / kBands;
const int kQuadsEach = (kRightQuads + lanes - 1) / lanes;

// Padded, so that neighbouring rows lie in different banks.
const int kLeftStride = kLeftQuads + 1;
shared vec4 left[kLeftCount * kGroupSize / kLeftQuads * kLeftStride];
shared vec4 right[kRightCount * kGroupSize];

vec4 sums[kRowsEach * kQuadsEach];

// Adds the step that is in shared memory.
void Multiply(int lane, int band) {
  for (int quad = 0; quad < kLeftQuads; ++quad) {
    vec4 weights[kQuadsEach * 4];
    [[unroll]] for (int j = 0; j < kQuadsEach * 4; ++j) {
      weights[j] = right[(quad * 4 + j % 4) * kRightQuads + j / 4 * lanes + lane];
    }
    [[unroll]] for (int i = 0; i < kRowsEach; ++i) {
      const vec4 factors = left[(i * kBands + band) * kLeftStride + quad];
      [[unroll]] for (int j = 0; j < kQuadsEach * 4; ++j) {
        sums[i * kQuadsEach + j / 4] += factors[j % 4] * weights[j];
      }
    }
  }
}

void main() {
  if (GROUP >= launch.group_count) return;
  StartTile();
  const int lane = THREAD % lanes;
  const int band = THREAD / lanes;
  [[unroll]] for (int i = 0; i < kRowsEach * kQuadsEach; ++i) sums[i] = vec4(0);

  for (int start = first_depth; start < end_depth + kStep; start += kStep) {
    Fetch(start);
    if (start != first_depth) Multiply(lane, band);
    barrier();
    [[unroll]] for (int i = 0; i < kLeftCount; ++i) {
      const int slot = i * kGroupSize + THREAD;
      left[slot / kLeftQuads * kLeftStride + slot % kLeftQuads] = fetched_left[i];
    }
    [[unroll]] for (int i = 0; i < kRightCount; ++i) right[i * kGroupSize + THREAD] = fetched_right[i];
    barrier();
  }
  [[unroll]] for (int i = 0; i < kRowsEach * kQuadsEach; ++i) {
    WriteSums(i / kQuadsEach * kBands + band, (i % kQuadsEach * lanes + lane) * 4, sums[i]);
  }
}
