/* The shape of a grid beyond its even spacing: its coordinates, and where a map puts its points. */
#ifndef PIPELINES_PRODUCT_GEOMETRY_H
#define PIPELINES_PRODUCT_GEOMETRY_H

#include "pipelines/graph/lines.h"

enum coordinates { CARTESIAN, POLAR, AXISYMMETRIC, SPHERICAL, GEOGRAPHIC };
#define COORDINATE_NAMES "cartesian polar axisymmetric spherical geographic"

/* All zero for a plain grid. The graph has the lines of stretched axes. */
struct geometry {
  enum coordinates coordinates;
  int radius;          /* the node of a geographic grid's */
  bool poles[AXES][2]; /* sides that are an origin, an axis or a pole */
  bool is_accurate;    /* the closure at walls */
  int bent;            /* a bit for each axis whose position, or whose lines, depend on another */
  /* Arrays over the bent axes alone, as the graph's data. Points go on beyond every side; vertices include both ends,
   * also of a periodic axis. */
  struct layout point_layout, vertex_layout;
  int points[AXES], vertices[AXES];
  int orientation; /* -1 if the bent axes are left-handed, and else 1 */
};

/* In such an array. Beyond its box, the nearest value. */
static inline double clamped_value(const double *array, const struct layout *layout, const int64_t point[AXES]) {
  int64_t inside[AXES];
  for (int axis = 0; axis < AXES; axis++)
    inside[axis] = LESSER(GREATER(point[axis], layout->box.lo[axis]), layout->box.hi[axis]);
  return array[layout_offset(layout, inside)];
}

/* Identifies all but the closure, and is 0 for a plain grid. */
uint64_t geometry_hash(const struct graph *graph, const struct geometry *geometry);

#endif
