#include "runtime/output/shapes.h"

struct output_axis mapped_axis(const struct pipeline *pipeline, int axis, struct output_axis even) {
  static const char *const indices[] = {"i", "j", "k"}, *const angles[] = {"degrees_east", "degrees_north", NULL};
  const struct graph *graph = pipeline->graph;
  even.is_periodic = graph->domain.periodic[axis];
  if (pipeline->geometry.coordinates == GEOGRAPHIC) even.units = angles[axis];
  if (graph->lines[axis]) even.line = line_of(graph, axis);
  if (!(pipeline->geometry.bent >> axis & 1)) return even;
  even.name = indices[axis];
  even.lower = -even.offset;
  even.spacing = 1;
  return even;
}

double slice_index(const struct pipeline *pipeline, int axis, const struct output_axis *points, double position) {
  const struct graph *graph = pipeline->graph;
  if (!graph->lines[axis]) return (position - pipeline->lower[axis]) / pipeline->spacing[axis] - points->offset;
  double place = place_on_line(graph, axis, points->offset == 0, position), cells = (double)graph->domain.cells[axis];
  double share = (position - grid_end(pipeline, axis, 0)) / (grid_end(pipeline, axis, 1) - grid_end(pipeline, axis, 0));
  /* A periodic line has taken a position before its first point round to the other end. */
  bool is_wrapped = graph->domain.periodic[axis] && share < 0.5 && place > cells - 1e-9;
  return (is_wrapped ? place - cells : place) - points->offset;
}

const struct output_shape *shape_of(struct arena *arena, const struct pipeline *pipeline) {
  const struct geometry *geometry = &pipeline->geometry;
  const struct graph *graph = pipeline->graph;
  bool is_curved = geometry->coordinates && geometry->coordinates != AXISYMMETRIC && graph->domain.dimensions > 1;
  if (!geometry->bent && !is_curved) return NULL;
  struct output_shape shape = {geometry->coordinates,    node_at(graph, geometry->radius)->value,
                               graph->domain.dimensions, geometry->bent,
                               geometry->point_layout,   .vertex_layout = geometry->vertex_layout};
  for (int axis = 0; axis < AXES; axis++) {
    if (!(geometry->bent >> axis & 1)) continue;
    shape.points[axis] = graph->data.at[geometry->points[axis] - 1].at;
    shape.vertices[axis] = graph->data.at[geometry->vertices[axis] - 1].at;
  }
  return arena_copy(arena, &shape, sizeof shape);
}
