// A softmax of each row, or else a layer normalisation.
struct RowParams {
  Address x;
  Address y;
  Address scale;
  Address bias;
  Address mean;
  Address inverse_deviation;
  int count;
  int width;
  float epsilon;
};

CONSTANT kShortRowsPerGroup = 4;

VARIANT(RowVariant)
  SPECIAL(0, is_softmax);
  SPECIAL(1, is_short);  // Whether a subgroup takes a row, rather than the whole workgroup.
  SPECIAL(2, is_wide);
END_VARIANT;
