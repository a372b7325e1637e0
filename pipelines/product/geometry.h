/* The shape of a grid beyond its even spacing: its coordinates, and where a map puts its points. */
#ifndef PIPELINES_PRODUCT_GEOMETRY_H
#define PIPELINES_PRODUCT_GEOMETRY_H

#include "pipelines/graph/lines.h"
#include "support/coordinates.h"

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

/* Identifies all but the closure, and is 0 for a plain grid. */
uint64_t geometry_hash(const struct graph *graph, const struct geometry *geometry);

#endif
