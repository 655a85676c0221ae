// An element comes from its place in the data's view, moved along the indexed axes.
struct GatherParams {
  View views[3];  // The result, the data and the first of each element's indices.
  int sizes[kMaxRank];
  int count;
  int indexed_sizes[kMaxRank];
  int indexed_strides[kMaxRank];
};

VARIANT(GatherVariant)
  SPECIAL(0, rank);
  SPECIAL(1, indexed_rank);
  SPECIAL(2, data_type);
  SPECIAL(3, index_type);
END_VARIANT;
