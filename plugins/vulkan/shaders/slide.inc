CONSTANT kSlideConvolve = 0;
CONSTANT kSlideMax = 1;
CONSTANT kSlideAverage = 2;
CONSTANT kSlideAverageWithPadding = 3;

struct SlideParams {
  Address x;
  Address weights;  // [taps, channels]
  Address y;
  Epilogue epilogue;
  Window window;
  int channels;
  int count;
};

VARIANT(SlideVariant)
  SPECIAL(0, operation);
  SPECIAL(1, is_transposed);
  SPECIAL(2, kernel_depth);
  SPECIAL(3, kernel_height);
  SPECIAL(4, kernel_width);
  SPECIAL(5, function);
  SPECIAL(6, is_wide);  // Whether an invocation takes four channels.
END_VARIANT;
