/* The grid's settings, and its coordinates. */
#include "pipelines/lower/bent.h"
#include "pipelines/lower/map.h"
#include "pipelines/lower/mesh.h"

#include <math.h>

#define MOST_POINTS ((int64_t)1 << 44)

bool order_is_valid(double order) { return order >= 2 && order <= 16 && fmod(order, 2) == 0; }

static void read_periodic(struct lowering *lowering, struct setting *periodic) {
  struct grid *domain = &lowering->graph->domain;
  int count = setting_count(periodic);
  for (int i = 0; i < count; i++) {
    struct setting *item = setting_item(periodic, i);
    if (item->kind == SETTING_BOOLEAN && count == 1) {
      for (int axis = 0; axis < domain->dimensions; axis++) domain->periodic[axis] = item->truth;
      return;
    }
    if (item->kind != SETTING_STRING) setting_fail(item, "expected true, false or axis names, such as [\"x\", \"z\"]");
    int axis = setting_keyword(item, "x y z");
    if (axis >= domain->dimensions) setting_fail(item, "the grid has no %c axis", axis_letter(axis));
    domain->periodic[axis] = true;
  }
}

static void read_counts(struct lowering *lowering, struct setting *points, bool on_vertices) {
  struct grid *domain = &lowering->graph->domain;
  for (int axis = 0; axis < domain->dimensions; axis++) {
    bool has_extra_vertex = on_vertices && !domain->periodic[axis];
    int64_t count = read_whole(lowering, setting_item(points, axis), 1 + has_extra_vertex, MOST_POINTS);
    if (count > MOST_POINTS / domain->points) setting_fail(points, "too many points: a grid has at most 2^44");
    domain->points *= count;
    lowering->points[axis] = count;
    domain->cells[axis] = count - has_extra_vertex;
  }
}

void grid_read_points(struct lowering *lowering) {
  struct setting *grid = setting_find(lowering->root, "grid");
  mesh_read(lowering);
  if (lowering->points_known || !grid) return;
  setting_expect_group(grid, "points lower upper periodic location order storage map coordinates radius closure");
  struct setting *points = setting_require(grid, "points"), *location = setting_find(grid, "location");
  enter_definition(lowering, points, 0);
  int dimensions = setting_count(points);
  if (dimensions < 1 || dimensions > AXES) setting_fail(points, "expected 1 to 3 counts, for x, y and z");
  lowering->graph->domain.dimensions = dimensions;
  read_periodic(lowering, setting_find(grid, "periodic"));
  bool on_vertices = location && setting_keyword(location, "cell vertex");
  lowering->pipeline->location = on_vertices ? (1 << dimensions) - 1 : 0;
  read_counts(lowering, points, on_vertices);
  lowering->graph->domain.storage = read_storage(grid);
  leave_definition(lowering);
  lowering->points_known = true;
}

static double read_corner(struct lowering *lowering, struct setting *corner, int axis, double otherwise) {
  if (!corner) return otherwise;
  int count = setting_count(corner), dimensions = lowering->graph->domain.dimensions;
  if (count != 1 && count != dimensions)
    setting_fail(corner, "expected one value, or one for each of the %d axes", dimensions);
  return read_number(lowering, setting_item(corner, count == 1 ? 0 : axis));
}

void grid_read_order(struct lowering *lowering) {
  struct setting *order = setting_find(setting_find(lowering->root, "grid"), "order");
  double accuracy = order ? read_number(lowering, order) : 2;
  if (!order_is_valid(accuracy)) setting_fail(order, "the order is one of 2, 4, 6, ... 16");
  lowering->order = (int)accuracy;
}

static void read_geometry(struct lowering *lowering, struct setting *grid) {
  struct setting *map = setting_find(grid, "map");
  read_coordinates(lowering, grid);
  if (map) {
    grid_read_order(lowering);
    read_map(lowering, map);
  }
  find_poles(lowering, grid);
}

void grid_read_corners(struct lowering *lowering) {
  struct setting *grid = setting_find(lowering->root, "grid"), *upper_corner = setting_find(grid, "upper");
  if (lowering->corners_known || !grid) return;
  grid_read_points(lowering);
  enter_definition(lowering, grid, 0);
  struct graph *graph = lowering->graph;
  for (int axis = 0; axis < graph->domain.dimensions; axis++) {
    double cells = (double)graph->domain.cells[axis];
    double lower = read_corner(lowering, setting_find(grid, "lower"), axis, 0);
    double upper = read_corner(lowering, upper_corner, axis, lower + cells);
    double spacing = upper_corner ? (upper - lower) / cells : 1;
    if (!(spacing > 0) || isinf(spacing))
      setting_fail(upper_corner, "the upper corner must lie above the lower one along %c", axis_letter(axis));
    lowering->pipeline->lower[axis] = lower;
    lowering->pipeline->spacing[axis] = spacing;
    lowering->lower[axis] = build_parameter(graph, lower);
    lowering->upper[axis] = build_parameter(graph, upper);
    lowering->spacing[axis] = build_parameter(graph, spacing);
  }
  read_geometry(lowering, grid);
  leave_definition(lowering);
  lowering->corners_known = true;
}

int grid_half(struct lowering *lowering, int axis) {
  if (lowering->staggered) return graph_intern(lowering->graph, (struct node){.op = OP_HALF, .axis = axis});
  return build_constant(lowering->graph, lowering->pipeline->location ? 0 : 0.5);
}

int grid_coordinate(struct lowering *lowering, int axis) {
  struct graph *graph = lowering->graph;
  const struct geometry *geometry = geometry_of(lowering);
  if (is_bent(lowering, axis)) return array_node(graph, geometry->points[axis], &geometry->point_layout);
  return line_position(lowering, axis, grid_half(lowering, axis), 0);
}
