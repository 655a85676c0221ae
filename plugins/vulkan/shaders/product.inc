// For each matrix of a batch, C = epilogue(A B). A row of A is a window of `channels` per tap, so a
// plain product has a window of one pixel. The depth may be cut into parts, each with its own C.
struct ProductParams {
  Address a;
  Address b;
  Address c;
  Epilogue epilogue;
  Window window;
  int rows;
  int columns;
  int channels;
  int a_pixel_stride;
  int a_batch_stride;
  int b_batch_stride;
  int c_row_stride;
  int c_batch_stride;
  int part_count;
  int part_depth;  // A multiple of kPartUnit.
  int c_part_stride;
};

CONSTANT kPartUnit = 32;

VARIANT(ProductVariant)
  SPECIAL(0, has_window);
  SPECIAL(1, is_transposed);
  SPECIAL(2, kernel_depth);
  SPECIAL(3, kernel_height);
  SPECIAL(4, kernel_width);
  SPECIAL(5, function);
  // Whether four neighbours are aligned, and all inside or all outside.
  SPECIAL(6, is_a_wide);
  SPECIAL(7, is_b_wide);
  SPECIAL(8, is_c_wide);
  SPECIAL(9, is_b_half);
  SPECIAL(10, tile_rows);
  SPECIAL(11, tile_columns);
  // How many invocations, or with cooperative matrices subgroups, share the tile's columns.
  SPECIAL(12, lanes);
  SPECIAL(13, subgroup_count);
  SPECIAL(14, matrix_rows);
  SPECIAL(15, matrix_columns);
  SPECIAL(16, matrix_depth);
END_VARIANT;
