#include "support/band.h"

#include <math.h>
#include <string.h>

static size_t entry_count(const struct band *band) { return band->size * (3 * band->width + 1); }

struct band band_new(struct arena *arena, int64_t size, int64_t width) {
  struct band band = {size, LESSER(width, size - 1), .pivots = NEW(arena, int64_t, size)};
  band.entries = NEW(arena, double, entry_count(&band));
  return band;
}

void band_clear(const struct band *band) { memset(band->entries, 0, entry_count(band) * sizeof(double)); }

static int64_t reach(const struct band *band, int64_t from, int widths) {
  return LESSER(from + widths * band->width, band->size - 1);
}

static void swap(double *a, double *b) {
  double old = *a;
  *a = *b;
  *b = old;
}

/* Each multiplier stays where the entry that it clears was. */
void band_factor(const struct band *band) {
  for (int64_t k = 0; k < band->size; k++) {
    int64_t pivot = k, last = reach(band, k, 2);
    for (int64_t row = k + 1; row <= reach(band, k, 1); row++)
      if (fabs(*band_entry(band, row, k)) > fabs(*band_entry(band, pivot, k))) pivot = row;
    band->pivots[k] = pivot;
    for (int64_t column = k; column <= last && pivot != k; column++)
      swap(band_entry(band, k, column), band_entry(band, pivot, column));
    for (int64_t row = k + 1; row <= reach(band, k, 1) && *band_entry(band, k, k) != 0; row++) {
      double multiplier = *band_entry(band, row, k) /= *band_entry(band, k, k);
      for (int64_t column = k + 1; column <= last; column++)
        *band_entry(band, row, column) -= multiplier * *band_entry(band, k, column);
    }
  }
}

void band_solve(const struct band *band, double *x) {
  for (int64_t k = 0; k < band->size; k++) {
    swap(&x[k], &x[band->pivots[k]]);
    for (int64_t row = k + 1; row <= reach(band, k, 1); row++) x[row] -= *band_entry(band, row, k) * x[k];
  }
  for (int64_t k = band->size - 1; k >= 0; k--) {
    for (int64_t column = k + 1; column <= reach(band, k, 2); column++)
      x[k] -= *band_entry(band, k, column) * x[column];
    x[k] = *band_entry(band, k, k) != 0 ? x[k] / *band_entry(band, k, k) : 0;
  }
}
