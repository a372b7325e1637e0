/* Long weight tables. A pass over the sums takes several weights, so that few of its loads and stores are of sums. */
enum { ST_MOST_SUMS = 512, ST_WEIGHTS_AT_ONCE = 8 };

#define ST_ADD_WEIGHTS(at_once, sums, length, weights, value, fused)                                                   \
  for (; done + (at_once) <= (int)(sizeof(weights) / sizeof(real)); done += (at_once)) {                               \
    const real *values[at_once];                                                                                       \
    _Pragma("GCC unroll 8") for (int m = done; m < done + (at_once); m++) values[m - done] = &(value);                 \
    ST_SIMD for (long n = 0; n < (length); n++) {                                                                      \
      real sum = (sums)[n];                                                                                            \
      _Pragma("GCC unroll 8") for (int i = 0; i < (at_once); i++) sum = fused((weights)[done + i], values[i][n], sum); \
      (sums)[n] = sum;                                                                                                 \
    }                                                                                                                  \
  }

/* Declares the sums for `length` points from `first` on. `value` is what weight m multiplies for the point x. */
#define ST_CORRELATE(sums, first, ...)                                                                                 \
  _Alignas(64) real sums[ST_MOST_SUMS] = {0};                                                                          \
  do {                                                                                                                 \
    const idx x = (first);                                                                                             \
    int done = 0;                                                                                                      \
    ST_ADD_WEIGHTS(ST_WEIGHTS_AT_ONCE, sums, __VA_ARGS__)                                                              \
    ST_ADD_WEIGHTS(1, sums, __VA_ARGS__)                                                                               \
  } while (0)
