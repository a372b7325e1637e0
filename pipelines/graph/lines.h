/* A stretched axis is a line of positions, one for each vertex and each cell's centre, which go on beyond both ends.
 * They ascend or descend. */
#ifndef PIPELINES_GRAPH_LINES_H
#define PIPELINES_GRAPH_LINES_H

#include "pipelines/graph/graph.h"

enum { LINE_MARGIN = 128 }; /* half steps beyond each end */

/* Entry 2 i is vertex i, and entry 2 i + 1 is cell i. */
static inline const double *line_of(const struct graph *graph, int axis) {
  return graph->data.at[graph->lines[axis] - 1].at + LINE_MARGIN;
}
static inline int line_direction(const struct graph *graph, int axis) {
  return graph->lines[axis] && line_of(graph, axis)[1] < line_of(graph, axis)[0] ? -1 : 1;
}

/* A position in cells from the lower corner, such that it is linear between the points of one location. */
double place_on_line(const struct graph *graph, int axis, bool on_vertices, double position);

#endif
