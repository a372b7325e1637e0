/* Sums and maxima whose result ignores the order of their terms. This text is also part of every kernel.
 *
 * A term is cut into slices at fixed powers of 2^30, and slices add exactly. Only the three highest bins that any
 * term reaches count, which keeps at least 60 bits below the largest term. A thread gathers its terms in an st_sum
 * or a key, and merges that into a tally: ST_TALLY_WORDS integers that start as zeros. */
#ifndef SUPPORT_TALLY_H
#define SUPPORT_TALLY_H

#ifndef ST_FUNCTION
#define ST_FUNCTION static inline
#endif

enum {
  ST_BIN_BITS = 30,
  ST_UNIT_BIN = 36, /* the bin whose slices are whole numbers */
  ST_LOWEST_TOP = 2,
  ST_BINS = 71,
  ST_PEAK = ST_BINS, /* the highest bin of a sum, or the key of a maximum */
  ST_ODDITIES,       /* terms that are not finite */
  ST_TALLY_WORDS = 80,
  ST_TALLY_COPIES = 16,  /* workgroups spread their atomic updates over this many tallies */
  ST_SUM_TERMS = 1 << 23 /* an st_sum is exact for this many terms */
};
enum { ST_PLUS_INFINITY = 1, ST_MINUS_INFINITY = 2 }; /* a NaN counts as both */

typedef unsigned long st_word;
typedef union {
  double number;
  st_word word;
} st_bits;
typedef struct {
  double slices[3];
  double scale; /* takes a term to the units of the top bin */
  int top, oddities;
} st_sum;

ST_FUNCTION st_sum st_sum_empty(void) {
  st_sum sum = {{0, 0, 0}, 0x1p1020, ST_LOWEST_TOP, 0};
  return sum;
}

ST_FUNCTION void st_sum_raise(st_sum *sum, int top) {
  const int rise = top - sum->top;
  if (rise <= 0) return;
  sum->slices[2] = rise == 1 ? sum->slices[1] : rise == 2 ? sum->slices[0] : 0;
  sum->slices[1] = rise == 1 ? sum->slices[0] : 0;
  sum->slices[0] = 0;
  st_bits scale;
  scale.word = (st_word)(1023 - ST_BIN_BITS * (top - ST_UNIT_BIN)) << 52;
  sum->scale = scale.number;
  sum->top = top;
}

ST_FUNCTION int st_sum_fits(const st_sum *sum, double term) { return fabs(term * sum->scale) < 0x1p29; }

/* Makes room for a term. Returns the term, or 0 if it is not finite and has been noted. */
ST_FUNCTION double st_sum_admit(st_sum *sum, double term) {
  if (st_sum_fits(sum, term)) return term;
  st_bits bits;
  bits.number = term;
  const int exponent = (int)(bits.word >> 52 & 2047);
  if (exponent == 2047) {
    sum->oddities |= (term < 0 ? 0 : ST_PLUS_INFINITY) | (term > 0 ? 0 : ST_MINUS_INFINITY);
    return 0;
  }
  st_sum_raise(sum, (exponent - 1022 + ST_BIN_BITS * ST_UNIT_BIN) / ST_BIN_BITS);
  return term;
}

/* A slice is the nearest whole number; the rest is scaled for the next bin. */
ST_FUNCTION double st_whole(double term) { return (term + 0x1.8p52) - 0x1.8p52; }
ST_FUNCTION double st_rest(double term) { return (term - st_whole(term)) * 0x1p30; }

ST_FUNCTION void st_sum_deposit(st_sum *sum, double term) {
  term *= sum->scale;
  sum->slices[0] += st_whole(term);
  sum->slices[1] += st_whole(st_rest(term));
  sum->slices[2] += st_whole(st_rest(st_rest(term)));
}

ST_FUNCTION void st_sum_add(st_sum *sum, double term) { st_sum_deposit(sum, st_sum_admit(sum, term)); }

/* An integer that orders as the number does, with NaN on top and 0 below everything. */
ST_FUNCTION st_word st_key(double number) {
  st_bits bits;
  bits.number = number;
  return number != number ? ~0UL : bits.word >> 63 ? ~bits.word : bits.word | 1UL << 63;
}

/* The number of a key; that of 0 is a NaN. */
ST_FUNCTION double st_keyed(st_word key) {
  st_bits bits;
  bits.word = key >> 63 ? key ^ 1UL << 63 : ~key;
  return bits.number;
}

ST_FUNCTION st_word st_larger(st_word a, st_word b) { return a > b ? a : b; }

/* For a tally that one thread owns. Leaves the sum empty. */
ST_FUNCTION void st_sum_merge(st_word *tally, st_sum *sum) {
  for (int i = 0; i < 3; i++) tally[sum->top - i] += (st_word)(long)sum->slices[i];
  tally[ST_PEAK] = st_larger(tally[ST_PEAK], (st_word)sum->top);
  tally[ST_ODDITIES] |= (st_word)sum->oddities;
  *sum = st_sum_empty();
}

#endif
