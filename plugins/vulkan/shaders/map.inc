// A map runs a short program on each element. Its first registers hold the operands, and each
// instruction fills the next of the others. The program is part of the variant, so a driver compiles
// it to straight code.
CONSTANT kMaxOperands = 6;
CONSTANT kMaxInstructions = 8;

// The operations below these are sdk::Binary's values.
CONSTANT kMapConvert = 16;
CONSTANT kMapWhere = 17;
CONSTANT kMapIsNan = 18;
CONSTANT kMapIndex = 19;
CONSTANT kMapFunction = 32;  // Plus an sdk::Unary.

struct MapParams {
  View views[kMaxOperands + 1];  // The result comes first.
  int sizes[kMaxRank];
  int count;
  float alphas[kMaxInstructions];
  float betas[kMaxInstructions];
};

// An instruction is its operation in 8 bits, and then in 4 bits each: three registers, the type of
// the first, and the type of the result.
VARIANT(MapVariant)
  SPECIAL(0, rank);
  SPECIAL(1, operand_types);  // In 4 bits each.
  SPECIAL(2, instruction_count);
  SPECIAL(3, instruction0);
  SPECIAL(4, instruction1);
  SPECIAL(5, instruction2);
  SPECIAL(6, instruction3);
  SPECIAL(7, instruction4);
  SPECIAL(8, instruction5);
  SPECIAL(9, instruction6);
  SPECIAL(10, instruction7);
END_VARIANT;
