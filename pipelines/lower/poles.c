/* Beyond the origin, the axis or a pole lies the grid itself, half a turn away. The coordinates go on through there, so
 * the arm turns negative, and the basis vectors that it scales point the other way. */
#include "pipelines/lower/boundary.h"
#include "pipelines/lower/metric.h"

#include <math.h>

/* The angle that goes round the poles. */
static int turning_axis(const struct lowering *lowering) {
  enum coordinates coordinates = geometry_of(lowering)->coordinates;
  return coordinates == GEOGRAPHIC ? 0 : coordinates == POLAR ? 1 : 2;
}

static double full_turn(const struct lowering *lowering) {
  return geometry_of(lowering)->coordinates == GEOGRAPHIC ? 360 : 2 * M_PI;
}

static double turns_along(const struct lowering *lowering, int axis) {
  return fabs(grid_end(lowering->pipeline, axis, 1) - grid_end(lowering->pipeline, axis, 0)) / full_turn(lowering);
}

static bool goes_round(const struct lowering *lowering) {
  int axis = turning_axis(lowering);
  return lowering->graph->domain.periodic[axis] && fabs(turns_along(lowering, axis) - 1) < 1e-6;
}

static bool repeats_after_half_a_turn(const struct lowering *lowering, int axis) {
  int64_t cells = lowering->graph->domain.cells[axis];
  for (int64_t s = 0; s < cells && is_stretched(lowering, axis); s++) {
    const double *at = line_of(lowering->graph, axis) + s;
    if (fabs(fabs(at[cells] - at[0]) / full_turn(lowering) - 0.5) > 1e-6) return false;
  }
  return cells % 2 == 0;
}

void check_half_turn(struct lowering *lowering, struct setting *grid) {
  const struct geometry *geometry = geometry_of(lowering);
  int axis = turning_axis(lowering);
  if (!geometry->coordinates || axis >= lowering->graph->domain.dimensions) return;
  bool has_pole = geometry->poles[0][0] || geometry->poles[0][1] || geometry->poles[1][0] || geometry->poles[1][1];
  if (has_pole && turns_along(lowering, axis) > 1 + 1e-6)
    setting_fail(grid, "%c goes round the origin or the poles more than once; a full turn is %s", axis_letter(axis),
                 geometry->coordinates == GEOGRAPHIC ? "360 degrees" : "2*pi");
  if (has_pole && goes_round(lowering) && !repeats_after_half_a_turn(lowering, axis))
    setting_fail(setting_find(grid, "points"),
                 "each point beside the origin or a pole needs another half a turn away, so %c needs an even count%s",
                 axis_letter(axis), is_stretched(lowering, axis) ? ", and a map that is the same in both halves" : "");
}

/* Through a sphere's origin lies the other hemisphere, if the grid has that. */
static bool has_antipodes(const struct lowering *lowering, int axis) {
  const struct graph *graph = lowering->graph;
  if (geometry_of(lowering)->coordinates != SPHERICAL || axis || graph->domain.dimensions == 1) return false;
  if (graph->domain.dimensions == AXES && !goes_round(lowering)) return false;
  for (int64_t s = 0, last = 2 * graph->domain.cells[1]; s < last && is_stretched(lowering, 1); s++)
    if (fabs(line_of(graph, 1)[s] + line_of(graph, 1)[last - s] - M_PI) > 1e-6) return false;
  return fabs(grid_end(lowering->pipeline, 1, 0) + grid_end(lowering->pipeline, 1, 1) - M_PI) < 1e-6;
}

static bool is_reversed(const struct lowering *lowering, int axis, int component) {
  if (component < 0 || (component == 1 && has_antipodes(lowering, axis))) return false;
  return component == axis || has_arm(lowering, component, axis);
}

int across_pole(struct lowering *lowering, struct scalar f, int axis, int component) {
  struct graph *graph = lowering->graph;
  int angle = turning_axis(lowering);
  if (goes_round(lowering)) f.node = build_shift(graph, f.node, angle, graph->domain.cells[angle] / 2);
  if (has_antipodes(lowering, axis))
    f.node = build_map(graph, f.node, 1, -1, grid_box(&graph->domain, f.location).hi[1]);
  return is_reversed(lowering, axis, component) ? build_negate(graph, f.node) : f.node;
}

int on_pole(struct lowering *lowering, struct scalar f, int axis, int side, int component) {
  struct graph *graph = lowering->graph;
  if (!goes_round(lowering) && !has_antipodes(lowering, axis) && is_reversed(lowering, axis, component))
    return build_constant(graph, 0);
  f.node = build_map(graph, f.node, axis, 0, side ? graph->domain.cells[axis] - 1 : 1);
  return build_times(graph, 0.5, build_add(graph, f.node, across_pole(lowering, f, axis, component)));
}

struct scalar mend_poles(struct lowering *lowering, struct scalar f, int component) {
  for (int axis = 0; axis < AXES; axis++) {
    int values[2] = {0};
    for (int side = 0; side < 2; side++)
      if (geometry_of(lowering)->poles[axis][side] && f.location >> axis & 1)
        values[side] = on_pole(lowering, f, axis, side, component);
    f.node = pin_ends(lowering->graph, f.node, axis, values, lowering->graph->domain.cells[axis]);
  }
  return f;
}
