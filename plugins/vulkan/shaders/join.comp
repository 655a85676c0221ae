#version 460
// Finishes a product whose depth was cut into parts. They are added in order, so results repeat.
#include "common.glsl"
#include "join.inc"
PARAMETERS(JoinParams);
#include "epilogue.glsl"

void main() {
  const bool wide = is_wide != 0;
  const int element = (GROUP * kGroupSize + THREAD) * (wide ? 4 : 1);
  if (GROUP >= launch.group_count || element >= P.count) return;
  vec4 sum = vec4(0);
  for (int part = 0; part < P.part_count; ++part) sum += Read(P.parts, part * P.count + element, wide);
  Write(P.y, element, wide, Finish(sum, element % P.columns, element, wide));
}
