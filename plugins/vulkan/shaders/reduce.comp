#version 460
// Reductions along one axis.
#include "common.glsl"
#include "reduce.inc"
PARAMETERS(ReduceParams);

// sdk::Reduction's values.
const int kMax = 2;
const int kMin = 3;
const int kSharers = kGroupSize / lanes;

shared float partials[kGroupSize];

float Combine(float a, float b) {
  return operation == kMax ? Larger(a, b) : operation == kMin ? Smaller(a, b) : a + b;
}

void main() {
  if (GROUP >= launch.group_count) return;
  const int inner = P.inner;
  const int sharer = is_innermost != 0 ? THREAD % kSharers : THREAD / lanes;
  const int element = GROUP * lanes + (is_innermost != 0 ? THREAD / kSharers : THREAD % lanes);
  const int outer = element / inner / P.part_count;
  const int begin = element / inner % P.part_count * P.part_size;
  const int end = outer < P.outer ? min(begin + P.part_size, P.reduced) : 0;
  const Address x = At(P.x, outer * P.reduced * inner + element % inner, 4);

  float result = operation == kMax ? -INFINITY : operation == kMin ? INFINITY : 0;
  for (int row = begin + sharer; row < end; row += kSharers) {
    result = Combine(result, Read(x, row * inner, false).x);
  }
  [[unroll]] for (int distance = kSharers / 2; distance > 0; distance /= 2) {
    partials[THREAD] = result;
    barrier();
    if (sharer < distance) result = Combine(result, partials[THREAD + distance * (is_innermost != 0 ? 1 : lanes)]);
    barrier();
  }
  if (sharer == 0 && outer < P.outer) Floats(P.y).at[element] = Quotient(result, P.divisor);
}
