#include "io/pictures/scale.h"

#include <float.h>
#include <string.h>

static const char *tick_text(struct arena *arena, double number, double step, double largest) {
  int magnitude = (int)floor(log10(largest)), digits = magnitude - (int)floor(log10(step) + 1e-9) + 1;
  const char *text = magnitude > 5 || magnitude < -3
                         ? format(arena, "%.*e", GREATER(digits - 1, 0), fabs(number))
                         : format(arena, "%.*f", GREATER(digits - magnitude - 1, 0), fabs(number));
  return number == 0 ? "0" : format(arena, "%s%s", number < 0 ? "\u2212" : "", text);
}

tick_list round_ticks(struct arena *arena, struct span span, int most) {
  double least = (span.hi / 2 - span.lo / 2) / most * 2, power = pow(10, floor(log10(least))),
         ratio = least / power * (1 - 1e-9),
         step = power * (ratio <= 1   ? 1
                         : ratio <= 2 ? 2
                         : ratio <= 5 ? 5
                                      : 10);
  double first = ceil(span.lo / step - 1e-6), last = floor(span.hi / step + 1e-6);
  tick_list ticks = {0};
  for (int i = 0; i <= most && first + i <= last; i++) {
    double number = (first + i) * step;
    APPEND(arena, ticks, (struct tick){number, tick_text(arena, number, step, fmax(fabs(span.lo), fabs(span.hi)))});
  }
  return ticks;
}

struct span widened(struct span span) {
  if (span.lo > span.hi) return (struct span){0, 1};
  double size = fmax(fabs(span.lo), fabs(span.hi));
  if (span.hi - span.lo > fmax(1e-12 * size, 1e-300)) return span;
  double margin = size > 1e-300 ? size / 2 : 0.5;
  return (struct span){fmax(span.lo - margin, -DBL_MAX), fmin(span.hi + margin, DBL_MAX)};
}

/* A small undershoot does not make data signed. */
bool is_signed(struct span span) { return fmin(-span.lo, span.hi) > 0.05 * fmax(-span.lo, span.hi); }

enum { STEPS = 9 };

static uint32_t blend(const uint32_t steps[STEPS], double share) {
  double place = fmin(fmax(share, 0), 1) * (STEPS - 1);
  int below = LESSER((int)place, STEPS - 2);
  uint32_t colour = 0;
  for (int shift = 0; shift < 24; shift += 8) {
    double from = steps[below] >> shift & 255, to = steps[below + 1] >> shift & 255;
    colour |= (uint32_t)lround(from + (to - from) * (place - below)) << shift;
  }
  return colour;
}

/* Viridis is by Stefan van der Walt and Nathaniel Smith (CC0). */
uint32_t colour_in(struct span span, double number) {
  static const uint32_t viridis[STEPS] = {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                                          0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};
  static const uint32_t diverging[STEPS] = {0x123a78, 0x2f6fb3, 0x6ea6d4, 0xb8d4e8, 0xf7f7f7,
                                            0xf3c3ab, 0xe0876a, 0xbd4038, 0x771022};
  if (!isfinite(number)) return 0;
  if (is_signed(span)) return blend(diverging, 0.5 + number / (number < 0 ? -span.lo : span.hi) / 2);
  return blend(viridis, scale_share(&(struct scale){.span = span}, number));
}

/* Okabe and Ito's colours, with grey for their yellow. */
uint32_t curve_colour(int curve) {
  static const uint32_t colours[MOST_CURVES] = {0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7,
                                                0xe69f00, 0x56b4e9, 0x000000, 0x999999};
  return colours[curve % MOST_CURVES];
}
