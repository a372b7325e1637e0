#include "pipelines/graph/lines.h"

#include <math.h>

double place_on_line(const struct graph *graph, int axis, bool on_vertices, double position) {
  const double *line = line_of(graph, axis), *points = line + !on_vertices;
  int64_t cells = graph->domain.cells[axis], below = 0, above = GREATER(cells - !on_vertices, 1);
  if (graph->domain.periodic[axis]) {
    double period = line[2 * cells] - line[0];
    position -= period * floor((position - points[0]) / period);
    above = cells;
  }
  while (above - below > 1) {
    int64_t middle = (below + above) / 2;
    *(line_direction(graph, axis) * (position - points[2 * middle]) < 0 ? &above : &below) = middle;
  }
  double fraction = (position - points[2 * below]) / (points[2 * above] - points[2 * below]);
  return (double)below + fraction + (on_vertices ? 0 : 0.5);
}
