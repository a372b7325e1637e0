#include "pipelines/graph/mesh_points.h"

/* No rule is known here, so a ghost counts as the cell itself. */
static double edge_weight(const struct mesh *mesh, const struct mesh_cell *cell, struct vector2 offset, int edge) {
  if (edge >= cell->count || corner_of(mesh, cell, edge)->beyond < 0) return 0;
  return offset.x * mesh_measure(mesh, cell, EDGE_GRADIENT_X, edge + WITHOUT_GHOSTS) +
         offset.y * mesh_measure(mesh, cell, EDGE_GRADIENT_Y, edge + WITHOUT_GHOSTS);
}

double mesh_weight(const struct mesh *mesh, const struct mesh_cell *cell, const double place[AXES], int neighbour,
                   bool is_source, int64_t *index) {
  *index = neighbour ? mesh_beyond(mesh, cell->place, neighbour - 1) : cell->place;
  if (is_source) return !neighbour;
  struct vector2 offset = mesh_offset(mesh, cell, (struct vector2){place[0], place[1]});
  if (neighbour) return edge_weight(mesh, cell, offset, neighbour - 1);
  double rest = 1;
  for (int edge = 0; edge < cell->count; edge++) rest -= edge_weight(mesh, cell, offset, edge);
  return rest;
}
