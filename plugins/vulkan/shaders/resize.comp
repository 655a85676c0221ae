#version 460
// Resampling along one axis, by a table of positions and weights.

#include "common.glsl"
#include "resize.inc"
PARAMETERS(ResizeParams);

void main() {
  const int element = GROUP * kGroupSize + THREAD;
  if (GROUP >= launch.group_count || element >= P.count) return;
  const int line = element / P.width;
  const int first_line = line / P.result_length * P.source_length;
  const int first_tap = line % P.result_length * taps;
  float result = 0;
  bool is_inside = false;
  for (int tap = first_tap; tap < first_tap + taps; ++tap) {
    const float weight = Floats(P.weights).at[tap];
    if (weight == 0) continue;  // It would turn a neighbour's infinity into NaN.
    result += weight * Floats(P.x).at[(first_line + Ints(P.positions).at[tap]) * P.width + element % P.width];
    is_inside = true;
  }
  Floats(P.y).at[element] = is_inside ? result : P.outside;
}
