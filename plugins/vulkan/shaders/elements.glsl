// Reading and writing an element of any type. Integers and bools are held as 64 bits, and a float
// as its bits. The variant has the views' `rank`.
#extension GL_EXT_shader_8bit_storage : require

layout(buffer_reference, std430, buffer_reference_align = 8) buffer Longs { int64_t at[]; };
layout(buffer_reference, std430, buffer_reference_align = 1) buffer Bytes { uint8_t at[]; };

int64_t Load(int view, int type, int offset) {
  const Address data = P.views[view].data;
  if (type == kInt64) return Longs(At(data, offset, 8)).at[0];
  if (type == kBool) return uint(Bytes(At(data, offset, 1)).at[0]) != 0 ? 1 : 0;
  return Ints(At(data, offset, 4)).at[0];
}

void Store(int view, int type, int offset, int64_t value) {
  const Address data = P.views[view].data;
  if (type == kInt64) {
    Longs(At(data, offset, 8)).at[0] = value;
  } else if (type == kBool) {
    Bytes(At(data, offset, 1)).at[0] = uint8_t(uint(value));
  } else {
    Ints(At(data, offset, 4)).at[0] = int(value);
  }
}

// Where a view has the element with this index.
int Locate(int view, int index) {
  int offset = 0;
  [[unroll]] for (int axis = 0; axis < rank; ++axis) {
    const int rest = axis + 1 < rank ? index / P.sizes[axis] : 0;
    offset += (index - rest * P.sizes[axis]) * P.views[view].strides[axis];
    index = rest;
  }
  return offset;
}
