/* For: st_min st_minf st_max st_maxf */
#define ST_EXTREMES(type, f)                                                                                           \
  ST_FUNCTION type st_min##f(type a, type b) { return (a < b) | (a != a) ? a : b; }                                    \
  ST_FUNCTION type st_max##f(type a, type b) { return (a > b) | (a != a) ? a : b; }
ST_EXTREMES(double, )
ST_EXTREMES(float, f)

/* For: st_sign st_signf */
#define ST_SIGN(type, f)                                                                                               \
  ST_FUNCTION type st_sign##f(type a) { return a > 0 ? 1 : a < 0 ? -1 : a; }
ST_SIGN(double, )
ST_SIGN(float, f)

/* For: st_quotient st_quotientf */
#define ST_QUOTIENT(type, f)                                                                                           \
  ST_FUNCTION type st_quotient##f(type a, type b, type inverse) {                                                      \
    const type rough = a * inverse, exact = fma##f(fma##f(-b, rough, a), inverse, rough);                              \
    return fabs##f(exact) > 0 ? exact : rough;                                                                         \
  }
ST_QUOTIENT(double, )
ST_QUOTIENT(float, f)

/* For: st_mod st_modf */
#define ST_MOD(type, f, whole_limit)                                                                                   \
  ST_FUNCTION type st_mod##f(type a, type b) {                                                                         \
    const type times = floor##f(a / b);                                                                                \
    const type rest = fabs##f(times) < (whole_limit) && b - b == 0 ? fma##f(-times, b, a) : fmod##f(a, b);             \
    return rest == 0 ? 0 : (rest < 0) != (b < 0) ? rest + b : rest;                                                    \
  }
ST_MOD(double, , 0x1p52)
ST_MOD(float, f, 0x1p23f)

/* For: st_least */
ST_FUNCTION idx st_least(idx a, idx b) { return a < b ? a : b; }
/* For: st_most */
ST_FUNCTION idx st_most(idx a, idx b) { return a > b ? a : b; }
/* For: st_clamp */
ST_FUNCTION idx st_clamp(idx i, idx lo, idx hi) { return st_least(st_most(i, lo), hi); }
/* For: st_wrap */
ST_FUNCTION idx st_wrap(idx i, idx n) { return i % n < 0 ? i % n + n : i % n; }
/* For: st_wrap_near */
/* For an index within one period of the grid. */
ST_FUNCTION idx st_wrap_near(idx i, idx n) { return i < 0 ? i + n : i >= n ? i - n : i; }
