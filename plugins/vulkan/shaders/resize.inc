struct ResizeParams {
  Address x;
  Address y;
  Address positions;
  Address weights;
  int count;
  int width;  // The elements between neighbours on the axis.
  int source_length;
  int result_length;
  float outside;
};

VARIANT(ResizeVariant)
  SPECIAL(0, taps);
END_VARIANT;
