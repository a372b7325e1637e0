/* The metric of stretched axes and of coordinates, as nodes. Each is a product of formulas along single axes, which
 * kernels look up as profiles. On a plain grid they are the spacings and 1, so that it takes no other arithmetic.
 *
 * The length of a step along an axis is its scale factor times the step in the coordinate. A scale factor is made of
 * the `arms` of other axes: the radius, or the sine or cosine of an angle. A `half` is the node of 0 on vertices, and
 * of 1/2 in cells. Steps and spans are negative along an axis that descends. */
#ifndef PIPELINES_LOWER_METRIC_H
#define PIPELINES_LOWER_METRIC_H

#include "pipelines/lower/lower.h"
#include "pipelines/lower/weights.h"

static inline const struct geometry *geometry_of(const struct lowering *lowering) {
  return &lowering->pipeline->geometry;
}
static inline bool is_stretched(const struct lowering *lowering, int axis) { return lowering->graph->lines[axis]; }
static inline bool is_bent(const struct lowering *lowering, int axis) {
  return geometry_of(lowering)->bent >> axis & 1;
}
static inline bool is_curved(const struct lowering *lowering) { return geometry_of(lowering)->coordinates; }
static inline bool has_metric(const struct lowering *lowering) {
  return is_curved(lowering) || geometry_of(lowering)->bent || is_stretched(lowering, 0) || is_stretched(lowering, 1) ||
         is_stretched(lowering, 2);
}

/* grid.c */
void grid_read_order(struct lowering *lowering);

/* coordinates.c */
void read_coordinates(struct lowering *lowering, struct setting *grid);
/* Once the map is known. */
void find_poles(struct lowering *lowering, struct setting *grid);
bool is_pole_position(const struct lowering *lowering, int axis, double position, double extent);
/* Whether the scale factor of `axis` has the arm of `other`. */
bool has_arm(const struct lowering *lowering, int axis, int other);
/* How often an axis's arm stands in the volume, and so in the area across that axis. */
int arm_power(const struct lowering *lowering, int axis);
/* The constant in a scale factor. */
int scale_unit(struct lowering *lowering, int axis);
/* What the angles that the grid leaves out add to its volume. */
int absent_measure(struct lowering *lowering);
int arm_at(struct lowering *lowering, int axis, int position);
int arm_slope(struct lowering *lowering, int axis, int position);
int arm_integral(struct lowering *lowering, int axis, int power, int from, int to);

/* poles.c. A scalar is the component -1. */
void check_half_turn(struct lowering *lowering, struct setting *grid);
/* For a value at the mirror point: that at the same distance, half a turn away. */
int across_pole(struct lowering *lowering, struct scalar f, int axis, int component);
/* For a value on vertices: the mean of those on either side of the pole. */
int on_pole(struct lowering *lowering, struct scalar f, int axis, int side, int component);
/* With that on any pole where it lies, since the metric fails there. */
struct scalar mend_poles(struct lowering *lowering, struct scalar f, int component);

/* metric.c. A plain grid needs no half, and gets no node for it. */
int half_of(struct lowering *lowering, struct scalar f, int axis);
int moved_half(struct graph *graph, int half, double steps);
/* `factor` times a node. A uniform one merges with others. */
int times_factor(struct graph *graph, int factor, int node);
/* The coordinate at so many steps from the lower corner, and at so many from a point. */
int line_at(struct lowering *lowering, int axis, int steps);
int line_position(struct lowering *lowering, int axis, int half, double steps);
/* The step in the coordinate, by a central difference and by a staggered one. */
int central_step(struct lowering *lowering, int axis, int half, int order);
int staggered_step(struct lowering *lowering, int axis, int half, int order);
/* A power of the arm at a point, and its integral over the point's cell. That is exact at order 2. */
int arm_of(struct lowering *lowering, int axis, int half, int power);
int span_of(struct lowering *lowering, int axis, int half, int power, int order);
/* f over the scale factor of an axis. */
int over_scale(struct lowering *lowering, struct scalar f, int axis);
int times_scale(struct lowering *lowering, struct scalar f, int axis);
/* The same in the mean over a cell: f times the other axes' part of the area across `axis`, over that of the volume. */
int over_mean_scale(struct lowering *lowering, struct scalar f, int axis, int order);
/* f times or over its cells' volume, but for the uniform `factor` of that. An end vertex has a whole cell here. */
int by_volume(struct lowering *lowering, struct scalar f, enum op op, int *factor);
/* `width_x`. In boundary data it is that of the cell at the edge. */
int named_width(const struct scope *scope, int axis);
/* The coordinate `axis` on a side of `wall`, where that is not the same as anywhere; or else 0. */
int wall_coordinate(struct lowering *lowering, int axis, int wall, int side);

#endif
