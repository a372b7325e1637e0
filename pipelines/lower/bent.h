/* The metric of a bent grid, for steps of one index. The host takes it from the points' positions by the operators'
 * own stencils, once for each order, and the graph looks it up. */
#ifndef PIPELINES_LOWER_BENT_H
#define PIPELINES_LOWER_BENT_H

#include "pipelines/lower/metric.h"

#define FOR_BENT_AXES(axis, lowering)                                                                                  \
  for (int(axis) = next_bent_axis(lowering, -1); (axis) < AXES; (axis) = next_bent_axis(lowering, axis))

static inline int next_bent_axis(const struct lowering *lowering, int axis) {
  return __builtin_ctz((geometry_of(lowering)->bent | 1 << AXES) & ~((1 << (axis + 1)) - 1));
}

/* Those on faces lie below a cell, and above a vertex. */
enum bent_kind {
  BENT_VOLUME,
  BENT_INVERSE_VOLUME,
  BENT_AREA,        /* component `other` of the area across `axis`, which points toward larger indices */
  BENT_FACE_AREA,   /* the same on faces, such that a cell's areas add up to nothing */
  BENT_CONDUCTANCE, /* the flux across `axis`, for a slope of 1 along `other`, of a gradient's `components` */
  BENT_FACE_CONDUCTANCE,
  BENT_WALL_AREA,  /* the size of the area across `axis`, where a wall may lie: on faces, or else at the vertices */
  BENT_WALL_DEPTH, /* there, the length along the normal for a step along `axis` */
  BENT_WIDTH,      /* between the faces across `axis` */
  BENT_LENGTH      /* of a step along `axis` */
};

struct bent_array {
  enum bent_kind kind;
  int axis, other, order;
  int components; /* a bit for each */
};

const double *bent_numbers(struct lowering *lowering, struct bent_array array);
int bent_node(struct lowering *lowering, struct bent_array array);

/* Looks the graph's data up by the indices along which their box extends. */
int array_node(struct graph *graph, int data, const struct layout *layout);
double determinant(double rows[AXES][AXES]);

#endif
