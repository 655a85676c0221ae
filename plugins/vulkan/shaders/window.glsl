// Windows over depth, height and width. The variant has the kernel's size and `is_transposed`.

#define AXES(list) ivec3(list[0], list[1], list[2])
#define KERNEL ivec3(kernel_depth, kernel_height, kernel_width)

// A copy of the parameters, for inner loops.
Window window;

// A position from its row-major index. `w` is what remains, such as the image.
ivec4 Unflatten(int index, ivec3 sizes) {
  const int row = index / sizes.z;
  const int plane = row / sizes.y;
  return ivec4(plane % sizes.x, row % sizes.y, index % sizes.z, plane / sizes.x);
}

// The index of the source's pixel under a tap of a result's pixel, or -1 if there is none.
int SourcePixel(ivec4 pixel, ivec3 tap) {
  const ivec3 sizes = AXES(window.source);
  const ivec3 strides = AXES(window.strides);
  const ivec3 shift = tap * AXES(window.dilations) - AXES(window.pad_begin);
  ivec3 at = pixel.xyz * strides + shift;
  if (is_transposed != 0) {
    const ivec3 spread = pixel.xyz - shift;
    at = spread / strides;
    if (at * strides != spread) return -1;
  }
  if (any(greaterThanEqual(uvec3(at), uvec3(sizes)))) return -1;
  return ((pixel.w * sizes.x + at.x) * sizes.y + at.y) * sizes.z + at.z;
}
