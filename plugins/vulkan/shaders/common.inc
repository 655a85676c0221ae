// The .inc files are what C++ tells each shader, in the part of the two languages that they share.
// Addresses come first and all else is four bytes wide, so both lay it out alike. A shader's
// parameters change from launch to launch. Its variant is compiled into a pipeline, as
// specialisation constants.

// The fewest invocations that every device allows in a workgroup.
CONSTANT kGroupSize = 128;
CONSTANT kMaxRank = 8;

// As tenon_element_type.
CONSTANT kFloat32 = 1;
CONSTANT kInt32 = 6;
CONSTANT kInt64 = 7;
CONSTANT kBool = 9;

// The push constants.
struct Launch {
  Address params;
  Address fault;
  int group_count;  // A grid may have more, which do nothing.
  int number;       // Of the dispatch.
};

CONSTANT kIndexOutOfRange = 1;
CONSTANT kDivisionByZero = 2;

// The first thing that went wrong in a run, if `kind` is not 0.
struct Fault {
  int64_t index;
  int axis_size;
  int kind;
  int dispatch;
};

// result = function(result * scale[column] + bias[column] + residual). An absent operand is 0. The
// function's kind is in the variant.
struct Epilogue {
  Address scale;
  Address bias;
  Address residual;
  float alpha;
  float beta;
};

// Strides are in elements, over the sizes that all of a shader's views share, innermost first.
struct View {
  Address data;
  int strides[kMaxRank];
};

// Depth, height and width. Tensors are channels-last. The kernel's size is in the variant.
struct Window {
  int source[3];
  int result[3];
  int strides[3];
  int dilations[3];
  int pad_begin[3];
  int pad_end[3];
};
