/* The systems of coordinates. Each is orthogonal, and its axes x, y and z are right-handed. */
#include "pipelines/lower/metric.h"

#include <math.h>

enum arm { ARM_NONE, ARM_RADIUS, ARM_COLATITUDE, ARM_LATITUDE };

static const struct {
  enum arm arms[AXES];
  int scales[AXES]; /* by axis: a bit for each axis whose arm is in its scale factor */
} systems[] = {[POLAR] = {{ARM_RADIUS}, {0, 1, 0}},
               [AXISYMMETRIC] = {{ARM_RADIUS}, {0, 0, 1}},
               [SPHERICAL] = {{ARM_RADIUS, ARM_COLATITUDE}, {0, 1, 3}},
               [GEOGRAPHIC] = {{ARM_NONE, ARM_LATITUDE}, {2, 0, 0}}};

/* Between its poles. */
static const struct {
  double ends[2];
  const char *complaint;
} ranges[] = {[ARM_NONE] = {{-INFINITY, INFINITY}, ""},
              [ARM_RADIUS] = {{0, INFINITY}, "a radius cannot be negative"},
              [ARM_COLATITUDE] = {{0, M_PI}, "a colatitude lies between 0 and pi"},
              [ARM_LATITUDE] = {{-90, 90}, "a latitude lies between -90 and 90 degrees"}};

static enum arm arm_kind(const struct lowering *lowering, int axis) {
  return systems[geometry_of(lowering)->coordinates].arms[axis];
}

bool has_arm(const struct lowering *lowering, int axis, int other) {
  return systems[geometry_of(lowering)->coordinates].scales[axis] >> other & 1;
}

int arm_power(const struct lowering *lowering, int axis) {
  return has_arm(lowering, 0, axis) + has_arm(lowering, 1, axis) + has_arm(lowering, 2, axis);
}

int scale_unit(struct lowering *lowering, int axis) {
  int radius = geometry_of(lowering)->radius;
  return radius && axis < 2 ? build_times(lowering->graph, DEGREE, radius) : build_constant(lowering->graph, 1);
}

int absent_measure(struct lowering *lowering) {
  struct graph *graph = lowering->graph;
  int dimensions = graph->domain.dimensions;
  switch (geometry_of(lowering)->coordinates) {
  case POLAR: return build_constant(graph, dimensions == 1 ? 2 * M_PI : 1);
  case AXISYMMETRIC: return build_constant(graph, 2 * M_PI);
  case SPHERICAL: return build_constant(graph, dimensions == AXES ? 1 : dimensions == 2 ? 2 * M_PI : 4 * M_PI);
  case GEOGRAPHIC:
    return dimensions == 1 ? build_times(graph, 2, geometry_of(lowering)->radius) : build_constant(graph, 1);
  default: return build_constant(graph, 1);
  }
}

int arm_at(struct lowering *lowering, int axis, int position) {
  struct graph *graph = lowering->graph;
  enum arm arm = arm_kind(lowering, axis);
  if (arm == ARM_RADIUS) return position;
  return arm == ARM_COLATITUDE ? build_op(graph, OP_SIN, position, 0, 0)
                               : build_op(graph, OP_COS, build_times(graph, DEGREE, position), 0, 0);
}

int arm_slope(struct lowering *lowering, int axis, int position) {
  struct graph *graph = lowering->graph;
  enum arm arm = arm_kind(lowering, axis);
  if (arm == ARM_RADIUS) return build_constant(graph, 1);
  if (arm == ARM_COLATITUDE) return build_op(graph, OP_COS, position, 0, 0);
  return build_times(graph, -DEGREE, build_op(graph, OP_SIN, build_times(graph, DEGREE, position), 0, 0));
}

/* As products, which lose no digits in a narrow cell. */
int arm_integral(struct lowering *lowering, int axis, int power, int from, int to) {
  struct graph *graph = lowering->graph;
  int width = build_subtract(graph, to, from), middle = build_times(graph, 0.5, build_add(graph, from, to));
  int arm = arm_at(lowering, axis, middle);
  if (power == 2)
    return build_multiply(
        graph, width,
        build_accumulate(graph, build_multiply(graph, arm, arm), 1.0 / 12, build_multiply(graph, width, width)));
  if (arm_kind(lowering, axis) == ARM_RADIUS) return build_multiply(graph, width, arm);
  double unit = arm_kind(lowering, axis) == ARM_LATITUDE ? DEGREE : 1;
  int chord = build_times(graph, 2 / unit, build_op(graph, OP_SIN, build_times(graph, unit / 2, width), 0, 0));
  return build_multiply(graph, chord, arm);
}

void read_coordinates(struct lowering *lowering, struct setting *grid) {
  struct geometry *geometry = &lowering->pipeline->geometry;
  struct setting *name = setting_find(grid, "coordinates"), *radius = setting_find(grid, "radius"),
                 *closure = setting_find(grid, "closure");
  geometry->is_accurate = closure && setting_keyword(closure, "mirror accurate");
  geometry->coordinates = name ? setting_keyword(name, COORDINATE_NAMES) : CARTESIAN;
  if (radius && geometry->coordinates != GEOGRAPHIC) setting_fail(radius, "only geographic coordinates have a radius");
  if (geometry->coordinates == GEOGRAPHIC)
    geometry->radius = build_parameter(lowering->graph, read_positive(lowering, setting_require(grid, "radius")));
  if (geometry->coordinates == AXISYMMETRIC && lowering->graph->domain.dimensions == AXES)
    setting_fail(name, "axisymmetric coordinates are a radius and a height; with the angle too, they are \"polar\"");
}

/* Single precision in a file, or seven digits of pi, still reach a pole. */
static double slack(double extent) { return 1e-7 * fabs(extent); }

bool is_pole_position(const struct lowering *lowering, int axis, double position, double extent) {
  const double *ends = ranges[arm_kind(lowering, axis)].ends;
  if (arm_kind(lowering, axis) == ARM_RADIUS) return fabs(position) <= 1e-15 * fabs(extent);
  return fabs(position - ends[0]) <= slack(extent) || fabs(position - ends[1]) <= slack(extent);
}

static void check_end(struct lowering *lowering, struct setting *grid, int axis, int side) {
  const struct pipeline *pipeline = lowering->pipeline;
  double position = grid_end(pipeline, axis, side), extent = grid_end(pipeline, axis, 1) - grid_end(pipeline, axis, 0);
  bool is_pole = lowering->pipeline->geometry.poles[axis][side] = is_pole_position(lowering, axis, position, extent);
  const double *ends = ranges[arm_kind(lowering, axis)].ends;
  struct setting *place = setting_find(grid, is_stretched(lowering, axis) ? "map" : side ? "upper" : "lower");
  if (!is_pole && (position < ends[0] || position > ends[1]))
    setting_fail(place ? place : grid, "%c reaches %.10g, but %s", axis_letter(axis), position,
                 ranges[arm_kind(lowering, axis)].complaint);
  if (is_pole && pipeline->location)
    setting_fail(setting_find(grid, "location"),
                 "no point may lie on the origin, the axis or a pole, as those at %c = %g would; use cells",
                 axis_letter(axis), position);
}

void find_poles(struct lowering *lowering, struct setting *grid) {
  const struct grid *domain = &lowering->graph->domain;
  for (int axis = 0; axis < domain->dimensions; axis++) {
    if (!arm_kind(lowering, axis)) continue;
    if (domain->periodic[axis])
      setting_fail(setting_find(grid, "periodic"), "%c is a %s, and cannot be periodic", axis_letter(axis),
                   axis ? "colatitude or a latitude" : "radius");
    for (int side = 0; side < 2; side++) check_end(lowering, grid, axis, side);
  }
  check_half_turn(lowering, grid);
}
