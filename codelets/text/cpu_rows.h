/* Moving rows between arrays and a core's scratch memory. */
#define ST_SIMD _Pragma("omp simd")
enum { ST_STEP = 16 }; /* loops cover whole multiples of this, and so have no remainder */

/* For: ST_LANES */
/* The points in one vector, or under SVE in a few. */
#if defined(__AVX512F__) || defined(__ARM_FEATURE_SVE)
enum { ST_LANES = 64 / sizeof(real) };
#elif defined(__AVX__)
enum { ST_LANES = 32 / sizeof(real) };
#else
enum { ST_LANES = 16 / sizeof(real) };
#endif

/* For: st_blend st_blendf */
/* `ghost` where i lies from lo to hi. It works on bits, since a compiler would turn a choice back into a branch. */
#define ST_BLEND(type, f, word)                                                                                        \
  ST_FUNCTION type st_blend##f(idx i, idx lo, idx hi, type ghost, type otherwise) {                                    \
    union {                                                                                                            \
      type number;                                                                                                     \
      word bits;                                                                                                       \
    } a = {ghost}, b = {otherwise};                                                                                    \
    const word outside = ((i - lo) | (hi - i)) >> (8 * sizeof(idx) - 1);                                               \
    a.bits ^= (a.bits ^ b.bits) & outside;                                                                             \
    return a.number;                                                                                                   \
  }
ST_BLEND(double, , long)
ST_BLEND(float, f, int)

/* For: st_opaque */
/* Hides where an address came from, so that offsets from it stay offsets. */
ST_FUNCTION const real *st_opaque(const real *address) {
  __asm__("" : "+r"(address));
  return address;
}

/* For: st_prefetch */
/* Into the second cache, since whole rows would push what is in use out of the first. */
#define st_prefetch(address) __builtin_prefetch(address, 0, 2)

/* For: st_prefetch_row */
ST_FUNCTION void st_prefetch_row(const real *row, idx from, idx to) {
  for (idx at = from & -ST_STEP; at <= to; at += 64 / sizeof(real)) st_prefetch(row + at);
}

/* For: st_load_row */
/* Copies points lo to hi of a row that holds `first` to `last`. Beyond a wall there is nothing to copy. */
ST_FUNCTION void st_load_row(real *restrict to, const real *restrict row, idx lo, idx hi, idx first, idx last) {
  const idx from = st_most(lo, first), count = st_least(hi, last) - from + 1;
  if (count > 0) memcpy(to + (from - lo), row + (from - first), count * sizeof(real));
}

/* For: st_load_wrapped */
/* The same for a row that wraps. */
ST_FUNCTION void st_load_wrapped(real *restrict to, const real *restrict row, idx lo, idx hi, idx first, idx period) {
  for (idx x = lo; x <= hi;) {
    const idx from = st_wrap(x, period), count = st_least(hi - x + 1, period - from);
    memcpy(to + (x - lo), row + (from - first), count * sizeof(real));
    x += count;
  }
}

/* For: st_store_row */
ST_FUNCTION void st_store_row(real *restrict to, const real *restrict from, idx count) {
  memcpy(to, from, count * sizeof(real));
}

/* For: st_host */
typedef struct {
  void (*rates)(void *context, double t, const double *y, double *dydt, long first, long end);
  void *context;
} st_host;

/* For: st_stream_row st_finish_streaming */
#if defined(__x86_64__) && defined(__AVX__)
typedef float st_vector __attribute__((vector_size(ST_LANES * sizeof(real)), aligned(4), may_alias));
enum { ST_LINE = 64 / sizeof(real) };

/* Writes whole cache lines past the cache, which spares reading them first. */
ST_FUNCTION void st_stream_row(real *restrict to, const real *restrict from, idx count) {
  idx x = 0;
  for (; x < count && (size_t)(to + x) % 64; x++) to[x] = from[x];
  for (const idx end = x + (count - x) / ST_LINE * ST_LINE; x < end; x += ST_LANES)
    __asm__("vmovntps %1, %0" : "=m"(*(st_vector *)(to + x)) : "v"(*(const st_vector *)(from + x)));
  for (; x < count; x++) to[x] = from[x];
}
#define st_finish_streaming() __asm__ volatile("sfence" ::: "memory")
#else
#define st_stream_row st_store_row
#define st_finish_streaming() ((void)0)
#endif

/* For: st_run ST_SLICE */
#include <stdlib.h>

/* The points of a row that the slices of a large kernel take in turn. */
typedef struct {
  void *const *arrays;
  const st_launch *call;
  char *scratch;
  void *carried; /* results, from one slice to later ones */
  idx start, length, x0, y0, y, z0, z;
} st_run;

/* Passes that take long over straight code and gain little are left out, and the few points beside walls get only the
 * quickest. Before version 12, such an attribute made GCC forget the options on its command line. */
#if __GNUC__ >= 12 && !defined(__clang__)
#define ST_OPTIMISE(...) __attribute__((optimize(__VA_ARGS__, "fp-contract=off")))
#else
#define ST_OPTIMISE(...)
#endif
#define ST_APART static __attribute__((noinline, flatten))
#define ST_SLICE ST_APART ST_OPTIMISE("no-predictive-commoning", "no-schedule-insns2", "no-tree-slp-vectorize")
#define ST_EDGE_SLICE ST_APART ST_OPTIMISE("Og")
