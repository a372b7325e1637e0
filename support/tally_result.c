#include "support/tally_result.h"

void tally_merge(st_word *into, const st_word *from) {
  for (int bin = 0; bin < ST_BINS; bin++) into[bin] += from[bin];
  into[ST_PEAK] = st_larger(into[ST_PEAK], from[ST_PEAK]);
  into[ST_ODDITIES] |= from[ST_ODDITIES];
}

double tally_sum(const st_word *tally) {
  static const double odd_sums[] = {0, INFINITY, -INFINITY, NAN};
  int top = (int)tally[ST_PEAK];
  if (tally[ST_ODDITIES] || !top) return odd_sums[tally[ST_ODDITIES]];
  __extension__ __int128 total = 0;
  for (int bin = top; bin > top - 3; bin--) total = total * (1 << ST_BIN_BITS) + (long long)tally[bin];
  return ldexp((double)total, ST_BIN_BITS * (top - 2 - ST_UNIT_BIN));
}

double tally_largest(const st_word *tally) { return st_keyed(tally[ST_PEAK]); }
