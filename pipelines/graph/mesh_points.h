/* The cells around a point on a mesh. Its place is its position in x and y, and its steps along z. */
#ifndef PIPELINES_GRAPH_MESH_POINTS_H
#define PIPELINES_GRAPH_MESH_POINTS_H

#include "pipelines/graph/graph.h"

/* The coordinates that a position has. */
static inline int position_axes(const struct grid *grid) {
  return grid->mesh ? GREATER(grid->dimensions, 2) : grid->dimensions;
}

/* The weight of a point's own cell, which is neighbour 0, or of the cell beyond one of its edges; and that cell's
 * index. A source lies in its cell alone, and a probe follows the gradient of least squares. */
double mesh_weight(const struct mesh *mesh, const struct mesh_cell *cell, const double place[AXES], int neighbour,
                   bool is_source, int64_t *index);

#endif
