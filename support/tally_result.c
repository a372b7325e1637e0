#include "support/tally_result.h"

#include <stdbool.h>

void tally_merge(st_word *into, const st_word *from) {
  for (int bin = 0; bin < ST_BINS; bin++) into[bin] += from[bin];
  into[ST_PEAK] = st_larger(into[ST_PEAK], from[ST_PEAK]);
  into[ST_ODDITIES] |= from[ST_ODDITIES];
}

/* No number has a key as low as a bin's. */
static bool has_bins(st_word peak) { return peak >= ST_LOWEST_TOP && peak < ST_BINS; }

struct brief_tally tally_in_brief(const st_word *tally) {
  struct brief_tally brief = {tally[ST_PEAK], .oddities = tally[ST_ODDITIES]};
  for (int i = 0; i < 3 && has_bins(brief.peak); i++) brief.bins[i] = tally[brief.peak - i];
  return brief;
}

void tally_from_brief(st_word *tally, const struct brief_tally *brief) {
  tally[ST_PEAK] = brief->peak;
  tally[ST_ODDITIES] = brief->oddities;
  for (int i = 0; i < 3 && has_bins(brief->peak); i++) tally[brief->peak - i] = brief->bins[i];
}

void brief_tally_merge(struct brief_tally *into, const struct brief_tally *from) {
  struct brief_tally high = into->peak > from->peak ? *into : *from, low = into->peak > from->peak ? *from : *into;
  for (st_word i = high.peak - low.peak; i < 3; i++) high.bins[i] += low.bins[i - (high.peak - low.peak)];
  high.oddities |= low.oddities;
  *into = high;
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
