#version 460
// Chains of element-wise operations, and copies, over strided views.
#include "common.glsl"
#include "map.inc"
PARAMETERS(MapParams);
#include "elements.glsl"

float AsFloat(int64_t bits) { return intBitsToFloat(int(bits)); }

// The cases of these three are sdk::Binary's values.
bool Compare(int operation, bool is_less, bool is_equal) {
  switch (operation) {
    case 7: return is_equal;
    case 8: return is_less;
    case 9: return is_less || is_equal;
    case 10: return !is_less && !is_equal;
    default: return !is_less;
  }
}

int64_t CombineFloats(int operation, float a, float b) {
  // Fusing operators must not reorder them.
  precise float result;
  switch (operation) {
    case 0: result = a + b; break;
    case 1: result = a - b; break;
    case 2: result = a * b; break;
    case 3: result = Quotient(a, b); break;
    case 4: result = Power(a, b); break;
    case 5: result = Smaller(a, b); break;
    case 6: result = Larger(a, b); break;
    default: return !IsNan(a) && !IsNan(b) && Compare(operation, a < b, a == b) ? 1 : 0;
  }
  return floatBitsToInt(result);
}

int64_t CombineIntegers(int operation, int64_t a, int64_t b) {
  switch (operation) {
    case 0: return a + b;
    case 1: return a - b;
    case 2: return a * b;
    case 3:
      if (b == 0) Report(kDivisionByZero, 0, 0);
      return b == 0 || b == -1 ? -a : a / b;
    case 5: return min(a, b);
    case 6: return max(a, b);
    case 12: return a & b;
    case 13: return a | b;
    case 14: return a ^ b;
    default: return Compare(operation, a < b, a == b) ? 1 : 0;
  }
}

// To an integer, a float saturates and NaN becomes 0.
int64_t Convert(int64_t value, int from, int to) {
  if (to == kBool) return (from == kFloat32 ? value & 0x7FFFFFFF : value) != 0 ? 1 : 0;
  if ((from == kFloat32) == (to == kFloat32)) return value;
  if (to == kFloat32) return floatBitsToInt(float(value));
  const float x = AsFloat(value);
  const int64_t highest = to == kInt32 ? 0x7FFFFFFFl : 0x7FFFFFFFFFFFFFFFl;
  if (IsNan(x)) return 0;
  return x >= float(highest) ? highest : x <= -float(highest) ? -highest - 1 : int64_t(x);
}

int64_t registers[kMaxOperands + kMaxInstructions];

void Execute(int number, int instruction, int index) {
  if (number >= instruction_count) return;
  const int operation = instruction & 0xFF;
  const int64_t a = registers[instruction >> 8 & 15];
  const int64_t b = registers[instruction >> 12 & 15];
  const int from = instruction >> 20 & 15;
  const int to = instruction >> 24;
  int64_t result;
  if (operation >= kMapFunction) {
    result = floatBitsToInt(Apply(operation - kMapFunction, P.alphas[number], P.betas[number], AsFloat(a)));
  } else if (operation == kMapConvert) {
    result = Convert(a, from, to);
  } else if (operation == kMapWhere) {
    result = a != 0 ? b : registers[instruction >> 16 & 15];
  } else if (operation == kMapIsNan) {
    result = IsNan(AsFloat(a)) ? 1 : 0;
  } else if (operation == kMapIndex) {
    result = Convert(index, kInt64, to);
  } else if (from == kFloat32) {
    result = CombineFloats(operation, AsFloat(a), AsFloat(b));
  } else {
    result = CombineIntegers(operation, a, b);
  }
  registers[kMaxOperands + number] = to == kInt64 ? result : int(result);
  if (number + 1 == instruction_count) Store(0, to, Locate(0, index), result);
}

void main() {
  const int index = GROUP * kGroupSize + THREAD;
  if (GROUP >= launch.group_count || index >= P.count) return;
  [[unroll]] for (int i = 0; i < kMaxOperands; ++i) {
    const int type = operand_types >> 4 * i & 15;
    registers[i] = type != 0 ? Load(i + 1, type, Locate(i + 1, index)) : 0;
  }
  Execute(0, instruction0, index);
  Execute(1, instruction1, index);
  Execute(2, instruction2, index);
  Execute(3, instruction3, index);
  Execute(4, instruction4, index);
  Execute(5, instruction5, index);
  Execute(6, instruction6, index);
  Execute(7, instruction7, index);
}
