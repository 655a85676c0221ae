// From [outer, reduced, inner] to [outer, parts, inner].
struct ReduceParams {
  Address x;
  Address y;
  int outer;
  int reduced;
  int inner;
  int part_count;
  int part_size;
  float divisor;
};

// A workgroup makes `lanes` neighbouring results, a power of two. The invocations of one are
// neighbours if its elements are.
VARIANT(ReduceVariant)
  SPECIAL(0, operation);  // An sdk::Reduction.
  SPECIAL(1, lanes);
  SPECIAL(2, is_innermost);
END_VARIANT;
