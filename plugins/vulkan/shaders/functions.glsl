// Functions of floats that are right for NaN and the infinities too.

// A driver may assume that floats are finite, so these look at the bits.
bool IsNan(float x) { return (floatBitsToUint(x) & 0x7FFFFFFFu) > 0x7F800000u; }
bool IsInfinite(float x) { return (floatBitsToUint(x) & 0x7FFFFFFFu) == 0x7F800000u; }

float Larger(float a, float b) { return IsNan(a) ? a : IsNan(b) ? b : max(a, b); }
float Smaller(float a, float b) { return IsNan(a) ? a : IsNan(b) ? b : min(a, b); }

// Many devices compute as if these were 0. The number is its bits times 2^-149.
bool IsSubnormal(float x) { return (floatBitsToUint(x) & 0x7FFFFFFFu) - 1 < 0x7FFFFFu; }
bool IsNegative(float x) { return floatBitsToUint(x) > 0x80000000u; }

// For a softmax, whose small terms need not be exact.
float QuickExp(float x) { return IsNan(x) ? x : x < -104 ? 0 : exp(x); }

// The logarithm of 2 in two parts, of which the first is exact when multiplied by an exponent.
const float kLog2High = 0.693359375;
const float kLog2Low = -2.12194440e-4;

float PowerOfTwo(int exponent) { return intBitsToFloat(exponent + 127 << 23); }

// The built-in exp, log and tanh may each lose many bits.
float Exp(float x) {
  const float bounded = clamp(x, -104, 89);
  const float n = roundEven(bounded * 1.44269504);
  precise const float r = bounded - n * kLog2High - n * kLog2Low;
  const float tail = 1.0 / 24 + r * (1.0 / 120 + r * (1.0 / 720 + r * (1.0 / 5040)));
  const float series = 1 + r * (1 + r * (0.5 + r * (1.0 / 6 + r * tail)));
  precise const float result = series * PowerOfTwo(int(n) / 2) * PowerOfTwo(int(n) - int(n) / 2);
  return IsNan(x) ? x : result;
}

float Log(float x) {
  if (IsNegative(x)) return NAN;
  if (IsInfinite(x)) return x;
  const int bits = floatBitsToInt(IsSubnormal(x) ? float(floatBitsToInt(x)) : abs(x));
  if (bits == 0) return -INFINITY;
  // x = m 2^n, with m between the roots of 1/2 and of 2.
  const int exponent = bits - 0x3F3504F3 >> 23;
  const float m = intBitsToFloat(bits - (exponent << 23));
  const float n = exponent - (IsSubnormal(x) ? 149 : 0);
  const float t = (m - 1) / (m + 1);
  const float s = t * t;
  precise const float result = 2 * t + (2 * t * s * (1.0 / 3 + s * (0.2 + s * (1.0 / 7 + s / 9))) + n * kLog2Low) + n * kLog2High;
  return result;
}

float Sqrt(float x) {
  if (IsNegative(x)) return NAN;
  return IsInfinite(x) ? x : IsSubnormal(x) ? sqrt(float(2 * floatBitsToInt(x))) * PowerOfTwo(-75) : sqrt(x);
}

float Floor(float x) { return IsSubnormal(x) && IsNegative(x) ? -1 : floor(x); }
float Sigmoid(float x) { return x < -88 ? 0 : 1 / (1 + Exp(-x)); }

// A minimax rational fit, past whose range erf rounds to 1.
float Erf(float x) {
  if (abs(x) > 3.9) return sign(x);
  const float s = x * x;
  const float above = 1.12837915 + s * (0.189667594 + s * (0.0526681874 + s * (0.00373837989 + s * (0.000285063102 + s * 2.06646924e-06))));
  const float below = 1 + s * (0.50142131 + s * (0.113819279 + s * (0.0149143446 + s * (0.00115738464 + s * 3.82700263e-05))));
  return x * above / below;
}

float Tanh(float x) {
  // Near 0 the formula cancels, so a continued fraction takes over.
  const float s = x * x;
  if (s < 0.4) return x * (945 + s * (105 + s)) / (945 + s * (420 + s * 15));
  return sign(x) * (1 - 2 / (1 + Exp(min(2 * abs(x), 40))));
}

// A device may divide by way of a reciprocal. One correction makes 6 / 3 exactly 2 there too.
float Quotient(float a, float b) {
  const float estimate = a / b;
  precise const float rest = fma(-estimate, b, a);
  const float correction = rest / b;
  return IsNan(correction) || IsInfinite(correction) || rest == 0 ? estimate : estimate + correction;
}

float Power(float base, float exponent) {
  if (exponent == 0 || base == 1) return 1;
  const bool is_whole = floor(exponent) == exponent;
  if (IsNan(base) || IsNan(exponent) || (base < 0 && !is_whole && !IsInfinite(base))) return NAN;
  const float size = abs(base) == 1                ? 1
                     : base == 0 || IsInfinite(base) ? ((base == 0) == (exponent > 0) ? 0 : INFINITY)
                                                     : Exp(exponent * Log(abs(base)));
  return floatBitsToInt(base) < 0 && is_whole && mod(exponent, 2) == 1 ? -size : size;
}

// The cases are sdk::Unary's values.
float Apply(int kind, float alpha, float beta, float x) {
  if (kind == 0 || IsNan(x)) return x;
  switch (kind) {
    case 1: return abs(x);
    case 2: return -Floor(-x);
    case 3: return min(max(x, alpha), beta);
    case 4: return Erf(x);
    case 5: return Exp(x);
    case 6: return Floor(x);
    case 7: return 0.5 * x * (1 + Erf(x * 0.707106781));
    case 8: return x * Sigmoid(1.59576912 * x * (1 + 0.044715 * x * x));
    case 9: return clamp(alpha * x + beta, 0, 1);
    case 10: return x * clamp(x / 6 + 0.5, 0, 1);
    case 11: return x < 0 ? alpha * x : x;
    case 12: return Log(x);
    case 13: return -x;
    case 14: return 1 / x;
    case 15: return Sigmoid(x);
    case 16: return x * Sigmoid(x);
    case 17: return Sqrt(x);
    default: return Tanh(x);
  }
}
