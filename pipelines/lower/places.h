/* From positions in space to places among a grid's points. */
#ifndef PIPELINES_LOWER_PLACES_H
#define PIPELINES_LOWER_PLACES_H

#include "pipelines/graph/mesh_points.h"
#include "pipelines/lower/metric.h"

#include <math.h>

/* Whether a position along an axis says nothing without the others. */
static inline bool needs_search(const struct lowering *lowering, int axis) {
  return is_bent(lowering, axis) || (lowering->graph->domain.mesh && axis < 2);
}
/* As far as one coordinate can tell. */
static inline bool is_within_reach(const struct lowering *lowering, int axis, double position) {
  return needs_search(lowering, axis) ? isfinite(position) : is_on_grid(lowering->pipeline, axis, position);
}
/* Along the bent axes, finds the place at which linear weights on the points give that position. `place` comes with a
 * guess. Returns false if the position lies outside the grid or the mesh. */
bool find_place(const struct lowering *lowering, const double position[AXES], double place[AXES]);
/* Refuses a list of positions, some of which lie outside. */
void expect_inside(const struct lowering *lowering, struct rows positions, const struct setting *setting);
/* Returns the graph's data of their places. */
int places_of(struct lowering *lowering, struct rows positions);
/* As place_on_line, for a position that moves. */
int moving_place(struct lowering *lowering, int axis, int position, int half);
/* A point source's weights, over the part of their cells' volume that varies. */
int per_varying_volume(struct lowering *lowering, int weights);

#endif
