/* How numbers become places along an axis, ticks and colours. */
#ifndef IO_PICTURES_SCALE_H
#define IO_PICTURES_SCALE_H

#include "io/pictures/raster.h"

struct scale {
  struct span span;
  const char *label;
  bool is_reversed;
};

/* From 0 at the start of the axis to 1 at its end. */
static inline double scale_share(const struct scale *scale, double number) {
  double share = (number / 2 - scale->span.lo / 2) / (scale->span.hi / 2 - scale->span.lo / 2);
  return scale->is_reversed ? 1 - share : share;
}

struct tick {
  double number;
  const char *text;
};
typedef LIST(struct tick) tick_list;
/* Multiples of 1, 2 or 5 times a power of ten, in no more than `most` intervals. */
tick_list round_ticks(struct arena *arena, struct span span, int most);

/* With room between its ends, even if it was empty or one number to rounding. */
struct span widened(struct span span);
/* Whether both signs matter in it. */
bool is_signed(struct span span);

/* Viridis; or in a signed span, from blue through white at 0 to red. A number that is not finite is black. */
uint32_t colour_in(struct span span, double number);
/* One of several that are easy to tell apart. */
uint32_t curve_colour(int curve);
enum { MOST_CURVES = 8 };

#endif
