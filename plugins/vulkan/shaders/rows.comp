#version 460
// Softmax and layer normalisation.
#extension GL_KHR_shader_subgroup_arithmetic : require
#include "common.glsl"
#include "rows.inc"
PARAMETERS(RowParams);

shared float partials[kGroupSize];

// The sum or the maximum over those who share a row.
float Combine(float value, bool is_sum) {
  value = is_sum ? subgroupAdd(value) : subgroupMax(value);
  if (is_short != 0) return value;
  barrier();
  if (subgroupElect()) partials[gl_SubgroupID] = value;
  barrier();
  value = partials[0];
  for (uint i = 1; i < gl_NumSubgroups; ++i) value = is_sum ? value + partials[i] : max(value, partials[i]);
  return value;
}

vec4 Exp4(vec4 x) { return vec4(QuickExp(x.x), QuickExp(x.y), QuickExp(x.z), QuickExp(x.w)); }

void Process(int row, int lane, int lanes) {
  const bool wide = is_wide != 0;
  const bool softmax = is_softmax != 0;
  const int width = P.width;
  const int first = lane * (wide ? 4 : 1);
  const int step = lanes * (wide ? 4 : 1);
  const Address x = At(P.x, row * width, 4);

  vec4 centres = vec4(softmax ? -INFINITY : 0);
  for (int i = first; i < width; i += step) {
    centres = softmax ? max(centres, Read(x, i, wide)) : centres + Read(x, i, wide);
  }
  if (wide) centres.xy = softmax ? max(centres.xy, centres.zw) : centres.xy + centres.zw;
  if (wide) centres.x = softmax ? max(centres.x, centres.y) : centres.x + centres.y;
  const float centre = softmax ? Combine(centres.x, false) : Combine(centres.x, true) / width;

  vec4 totals = vec4(0);
  for (int i = first; i < width; i += step) {
    const vec4 difference = Read(x, i, wide) - centre;
    totals += softmax ? Exp4(difference) : difference * difference;
  }
  const float total = Combine(wide ? dot(totals, vec4(1)) : totals.x, true);
  const float factor = IsNan(total) ? total : softmax ? 1 / total : inversesqrt(total / width + P.epsilon);

  for (int i = first; i < width; i += step) {
    const vec4 difference = Read(x, i, wide) - centre;
    vec4 result = (softmax ? Exp4(difference) : difference) * factor;
    if (P.scale != 0) result *= Read(P.scale, i, wide);
    if (P.bias != 0) result += Read(P.bias, i, wide);
    Write(P.y, row * width + i, wide, result);
  }
  if (lane == 0 && P.mean != 0) Floats(P.mean).at[row] = centre;
  if (lane == 0 && P.inverse_deviation != 0) Floats(P.inverse_deviation).at[row] = factor;
}

void main() {
  if (GROUP >= launch.group_count) return;
  if (is_short == 0) {
    Process(GROUP, THREAD, kGroupSize);
    return;
  }
  // A subgroup need not be full, so its members are counted.
  const int lane = subgroupExclusiveAdd(1);
  const int lanes = subgroupAdd(1);
  const int end = min((GROUP + 1) * kShortRowsPerGroup, P.count);
  for (int row = GROUP * kShortRowsPerGroup + int(gl_SubgroupID); row < end; row += int(gl_NumSubgroups)) {
    Process(row, lane, lanes);
  }
}
