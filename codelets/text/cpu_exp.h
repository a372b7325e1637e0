/* A call of a library's exp spills every vector register, and keeps one exponential from overlapping the next. This one
 * has the terms and the error of nvidia.h's, below 1 ulp. */
ST_FUNCTION __attribute__((always_inline)) double st_exp(double any) {
  const double bias = 0x1.8p52 + 2 * 1023, a = fabs(any) > 746 ? copysign(746, any) : any;
  union {
    double number;
    unsigned long bits;
  } power = {fma(a, 0x1.71547652b82fep+0, bias)}, half;
  const double whole = power.number - bias;
  const double rest = fma(whole, -0x1.abc9e3b39803fp-56, fma(whole, -0x1.62e42fefa39efp-1, a));
  double sum = fma(0x1.af38a9b0ec855p-26, rest, 0x1.289185613a3d6p-22);
  sum = fma(fma(sum, rest, 0x1.71de0dae63bb3p-19), rest, 0x1.a019b90d2ae7ap-16);
  sum = fma(fma(sum, rest, 0x1.a01a01a7c41d5p-13), rest, 0x1.6c16c1788bd90p-10);
  sum = fma(fma(sum, rest, 0x1.11111111109b3p-7), rest, 0x1.5555555553d63p-5);
  sum = fma(fma(sum, rest, 0x1.5555555555556p-3), rest, 0x1.0000000000001p-1);
  /* The low bits become the exponents of two factors, so that only the last product can underflow or overflow. */
  half.bits = power.bits >> 1 << 52;
  power.bits = (power.bits << 52) - half.bits;
  return fma(fma(sum, rest, 1.0), rest, 1.0) * half.number * power.number;
}
