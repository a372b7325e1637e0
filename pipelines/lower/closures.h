/* What boundary rules need of the geometry beside a wall, and the ghosts that continue a polynomial. */
#ifndef PIPELINES_LOWER_CLOSURES_H
#define PIPELINES_LOWER_CLOSURES_H

#include "pipelines/lower/metric.h"

/* One value beside one wall. */
struct wall_site {
  struct lowering *lowering;
  struct scalar f;
  int axis, side;
};

/* Along the normal, between the first ghost and its mirror; or without `is_first`, between any ghost and its own. */
int mirror_distance(struct wall_site site, bool is_first);

/* On a bent grid: the unit normal's component, toward larger indices. */
int wall_normal(struct wall_site site, int component);
/* What the slopes along a bent wall add to the outward derivative. They come from the points inside alone, at that
 * order. On any other grid it is 0, which is no node. */
int skew_slope(struct wall_site site, int order);
/* The same at order 2, as a part of a gradient's flux toward larger indices. */
int skew_flux(struct wall_site site);

int extrapolated_ghost(struct wall_site site, int degree);
/* From the polynomial of the grid's order through the nearest points, for which a f + b df/dn = c on the wall. */
int accurate_ghost(struct wall_site site, int a, int b, int c);

#endif
