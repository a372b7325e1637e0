/* Gaussian elimination of a band matrix, with partial pivoting. */
#ifndef SUPPORT_BAND_H
#define SUPPORT_BAND_H

#include "support/arena.h"

#include <stdint.h>

struct band {
  int64_t size, width; /* entries lie up to `width` from the diagonal */
  double *entries;     /* by row, with room for what pivoting fills in */
  int64_t *pivots;
};

/* Of zeros. */
struct band band_new(struct arena *arena, int64_t size, int64_t width);
void band_clear(const struct band *band);

static inline double *band_entry(const struct band *band, int64_t row, int64_t column) {
  return &band->entries[row * 3 * band->width + column + band->width];
}

void band_factor(const struct band *band);
/* In place. An unknown whose pivot is 0 becomes 0, so a caller must check the residual. */
void band_solve(const struct band *band, double *x);

#endif
