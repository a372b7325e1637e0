/* Linear interpolation in a table. This text is also part of kernels, so it includes nothing. */
#ifndef SUPPORT_INTERPOLATION_H
#define SUPPORT_INTERPOLATION_H

#ifndef ST_FUNCTION
#define ST_FUNCTION static inline
#endif
#ifndef ST_GLOBAL
#define ST_GLOBAL
#endif

/* The interval that holds x, or the nearest one. Every x takes the same number of turns. */
ST_FUNCTION int st_interval(ST_GLOBAL const double *at, int count, double x) {
  int k = 0;
  for (int span = count - 1; span > 1; span -= span / 2) k += at[k + span / 2] <= x ? span / 2 : 0;
  return k;
}

/* The `count` points ascend, and their values follow them. */
ST_FUNCTION double st_table(ST_GLOBAL const double *at, int count, double x) {
  const int k = st_interval(at, count, x);
  const double left = at[k], right = at[k + 1], first = at[count + k], last = at[count + k + 1];
  const double between = fma((x - left) / (right - left), last - first, first);
  return x <= left ? first : x >= right ? last : between;
}

#endif
