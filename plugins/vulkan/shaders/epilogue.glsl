// The variant has the kind of `function`.

vec4 Finish(vec4 sum, int column, int element, bool is_wide) {
  if (P.epilogue.scale != 0) sum *= Read(P.epilogue.scale, column, is_wide);
  if (P.epilogue.bias != 0) sum += Read(P.epilogue.bias, column, is_wide);
  if (P.epilogue.residual != 0) sum += Read(P.epilogue.residual, element, is_wide);
  [[unroll]] for (int i = 0; i < (is_wide ? 4 : 1); ++i) {
    sum[i] = Apply(function, P.epilogue.alpha, P.epilogue.beta, sum[i]);
  }
  return sum;
}
