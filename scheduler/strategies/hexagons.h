/* Hexagons across the passes and the slowest axis, after Korch and Werner (2020). The axis is cut into tiles of equal
 * width, and the passes into bands. In each band every other tile shrinks from pass to pass, and so needs nothing from
 * its neighbours, which then grow into the gaps. A phase lets half the tiles grow through one band and shrink through
 * the next. No point is computed twice, except beyond the two ends. Values lie in arrays, and stay in the last cache.
 *
 *   passes   band 2   2 2 2 2 / 1 1 \ 2 2 2 2      Each number is the phase that computes the point.
 *     ^               2 2 2 / 1 1 1 1 \ 2 2 2
 *     |      band 1   0 0 0 \ 1 1 1 1 / 0 0 0
 *     |               0 0 0 0 \ 1 1 / 0 0 0 0      --> the slowest axis
 */
#ifndef SCHEDULER_STRATEGIES_HEXAGONS_H
#define SCHEDULER_STRATEGIES_HEXAGONS_H

#include "scheduler/tiling/group.h"

/* Its own knob: the passes in half a hexagon. */
enum { HEIGHT };

struct hexagon_plan {
  int phases;
  int64_t *inset; /* by pass: how far inside its tile a shrinking half starts, and a growing one outside */
  int64_t slant;  /* the most that a side moves in one band */
  int *array;     /* by value; the group's own arrays come first, then the temporaries */
  int temporaries;
};

struct hexagon_plan hexagon_plan_new(struct arena *arena, const struct group *group);

#endif
