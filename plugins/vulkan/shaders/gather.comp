#version 460
// Gather, GatherElements and GatherND.
#include "common.glsl"
#include "gather.inc"
PARAMETERS(GatherParams);
#include "elements.glsl"

void main() {
  const int element = GROUP * kGroupSize + THREAD;
  if (GROUP >= launch.group_count || element >= P.count) return;
  int source = Locate(1, element);
  for (int axis = 0; axis < indexed_rank; ++axis) {
    const int64_t index = Load(2, index_type, Locate(2, element) + axis);
    const int size = P.indexed_sizes[axis];
    if (index < -size || index >= size) {
      Report(kIndexOutOfRange, index, size);
      return;
    }
    source += (int(index) + (index < 0 ? size : 0)) * P.indexed_strides[axis];
  }
  Store(0, data_type, Locate(0, element), Load(1, data_type, source));
}
