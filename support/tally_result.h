/* Reads tallies on the host. */
#ifndef SUPPORT_TALLY_RESULT_H
#define SUPPORT_TALLY_RESULT_H

#include <math.h>

#include "support/tally.h"

void tally_merge(st_word *into, const st_word *from);
double tally_sum(const st_word *tally);
double tally_largest(const st_word *tally);

#endif
