#version 460
// Windows that treat each channel by itself: pools and depthwise convolutions.
#include "common.glsl"
#include "slide.inc"
PARAMETERS(SlideParams);
#include "epilogue.glsl"
#include "window.glsl"

void main() {
  const bool wide = is_wide != 0;
  const int element = (GROUP * kGroupSize + THREAD) * (wide ? 4 : 1);
  if (GROUP >= launch.group_count || element >= P.count) return;
  window = P.window;
  const Address source = P.x;
  const Address weights = P.weights;
  const int channels = P.channels;
  const int channel = element % channels;
  const ivec4 pixel = Unflatten(element / channels, AXES(window.result));

  vec4 result = vec4(operation == kSlideMax ? -INFINITY : 0);
  int count = 0;
  for (int tap = 0; tap < kernel_depth * kernel_height * kernel_width; ++tap) {
    const int at = SourcePixel(pixel, Unflatten(tap, KERNEL).xyz);
    if (at < 0) continue;
    ++count;
    const vec4 x = Read(source, at * channels + channel, wide);
    if (operation == kSlideConvolve) {
      result += x * Read(weights, tap * channels + channel, wide);
    } else if (operation == kSlideMax) {
      [[unroll]] for (int i = 0; i < 4; ++i) result[i] = Larger(x[i], result[i]);
    } else {
      result += x;
    }
  }
  if (operation == kSlideAverageWithPadding) {
    // What ceil_mode adds past the padding does not count.
    const ivec3 room = AXES(window.pad_begin) + AXES(window.source) + AXES(window.pad_end) -
                       pixel.xyz * AXES(window.strides);
    const ivec3 taps = min(KERNEL, (room - 1) / AXES(window.dilations) + 1);
    count = taps.x * taps.y * taps.z;
  }
  if (operation >= kSlideAverage) result /= count;
  Write(P.y, element, wide, Finish(result, channel, element, wide));
}
