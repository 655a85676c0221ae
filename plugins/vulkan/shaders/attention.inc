CONSTANT kQueriesPerGroup = 32;
CONSTANT kColumnsPerGroup = 64;

// Each view's first two strides are between columns and between rows. The others go over the heads.
struct AttentionParams {
  View views[5];  // The result, queries, keys, values and mask.
  int sizes[kMaxRank];
  int rank;
  int keys;
  int nan_to_zero;
  float query_scale;
  float key_scale;
  float score_scale;
};

VARIANT(AttentionVariant)
  SPECIAL(0, depth);
  SPECIAL(1, width);
  SPECIAL(2, has_mask);
END_VARIANT;
