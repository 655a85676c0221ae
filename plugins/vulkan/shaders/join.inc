// y = epilogue(the sum of the parts), each of which has `count` elements.
struct JoinParams {
  Address parts;
  Address y;
  Epilogue epilogue;
  int part_count;
  int count;
  int columns;
};

VARIANT(JoinVariant)
  SPECIAL(0, function);
  SPECIAL(1, is_wide);
END_VARIANT;
