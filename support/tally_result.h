/* Reads tallies on the host. */
#ifndef SUPPORT_TALLY_RESULT_H
#define SUPPORT_TALLY_RESULT_H

#include <math.h>

#include "support/tally.h"

void tally_merge(st_word *into, const st_word *from);
/* All that counts of a tally: a sum's three highest bins, highest first, or a maximum's key. */
struct brief_tally {
  st_word peak, oddities, bins[3];
};
struct brief_tally tally_in_brief(const st_word *tally);
void tally_from_brief(st_word *tally, const struct brief_tally *brief);
void brief_tally_merge(struct brief_tally *into, const struct brief_tally *from);

double tally_sum(const st_word *tally);
double tally_largest(const st_word *tally);

#endif
