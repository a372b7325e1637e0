/* Sources, and the lists of points that they and receivers have. */
#include "pipelines/graph/point_sums.h"
#include "pipelines/lower/data.h"
#include "pipelines/lower/places.h"

#include <math.h>

static bool is_allowed(const struct lowering *lowering, int axis, double position, bool may_wrap) {
  return is_within_reach(lowering, axis, position) ||
         (may_wrap && lowering->graph->domain.periodic[axis] && isfinite(position));
}

static void read_position(struct lowering *lowering, struct setting *setting, bool may_wrap, double *position) {
  int dimensions = position_axes(&lowering->graph->domain);
  if (setting_count(setting) != dimensions)
    setting_fail(setting, "expected a number for each of the %d axes", dimensions);
  for (int axis = 0; axis < dimensions; axis++) {
    position[axis] = read_number(lowering, setting_item(setting, axis));
    if (!is_allowed(lowering, axis, position[axis], may_wrap))
      setting_fail(setting_item(setting, axis), "%c = %g lies outside the grid, which runs from %g to %g",
                   axis_letter(axis), position[axis], grid_end(lowering->pipeline, axis, 0),
                   grid_upper(lowering->pipeline, axis));
  }
}

/* One point needs no list around it. */
static struct rows read_list(struct lowering *lowering, struct setting *points, bool may_wrap) {
  size_t dimensions = position_axes(&lowering->graph->domain);
  if (!setting_count(points) || setting_count(points) > MOST_POINTS)
    setting_fail(points, "expected from 1 to %d points", MOST_POINTS);
  bool is_one = dimensions > 1 && setting_item(points, 0)->kind != SETTING_LIST;
  struct rows rows = {.count = is_one ? 1 : setting_count(points)};
  rows.at = NEW(lowering->arena, double, rows.count *dimensions);
  for (int i = 0; i < rows.count; i++)
    read_position(lowering, is_one ? points : setting_item(points, i), may_wrap, &rows.at[i * dimensions]);
  return rows;
}

static struct rows read_line(struct lowering *lowering, struct setting *points, bool may_wrap) {
  int dimensions = position_axes(&lowering->graph->domain);
  struct rows rows = {.count = (int)read_whole(lowering, setting_require(points, "count"), 1, MOST_POINTS)};
  double from[AXES], to[AXES];
  read_position(lowering, setting_require(points, "from"), may_wrap, from);
  read_position(lowering, setting_require(points, "to"), may_wrap, to);
  rows.at = NEW(lowering->arena, double, (size_t)rows.count *dimensions);
  for (int point = 0; point < rows.count; point++)
    for (int axis = 0; axis < dimensions; axis++)
      rows.at[point * dimensions + axis] =
          from[axis] + (double)point / GREATER(rows.count - 1, 1) * (to[axis] - from[axis]);
  return rows;
}

static struct rows read_from_file(struct lowering *lowering, struct setting *file, bool may_wrap) {
  int dimensions = position_axes(&lowering->graph->domain);
  struct named_file named = read_data_path(lowering, file);
  struct rows rows = lowering->hosting->readers->points(lowering->arena, named, dimensions);
  for (int i = 0; i < rows.count * dimensions; i++)
    if (!is_allowed(lowering, i % dimensions, rows.at[i], may_wrap))
      fail(lowering->arena->error, FAULT_INPUT, "%spoint %d of %s lies outside the grid, at %c = %g", named.place,
           i / dimensions, named.path, axis_letter(i % dimensions), rows.at[i]);
  return rows;
}

static struct rows read_any_form(struct lowering *lowering, struct setting *points, bool may_wrap) {
  if (points->kind != SETTING_GROUP) return read_list(lowering, points, may_wrap);
  struct setting *file = setting_find(points, "file");
  setting_expect_group(points, file ? "file" : "from to count file");
  return file ? read_from_file(lowering, file, may_wrap) : read_line(lowering, points, may_wrap);
}

struct rows read_positions(struct lowering *lowering, struct setting *points, bool may_wrap) {
  struct rows positions = read_any_form(lowering, points, may_wrap);
  expect_inside(lowering, positions, points);
  return positions;
}

int points_at(struct lowering *lowering, struct rows positions, int weight) {
  return build_points(lowering->graph, 0, places_of(lowering, positions), weight, 0);
}

int open_location(struct lowering *lowering) {
  struct graph *graph = lowering->graph;
  int location = build_constant(graph, 0);
  for (int axis = 0; axis < graph->domain.dimensions; axis++)
    location =
        build_accumulate(graph, location, 1 << axis, build_with_number(graph, OP_EQUAL, grid_half(lowering, axis), 0));
  return location;
}

int inverse_volume(struct lowering *lowering) {
  int volume = build_constant(lowering->graph, 1);
  for (int axis = lowering->mesh ? 2 : 0; axis < lowering->graph->domain.dimensions; axis++)
    volume = build_multiply(lowering->graph, volume, lowering->spacing[axis]);
  if (has_metric(lowering)) by_volume(lowering, node_value(volume).components[0], OP_DIVIDE, &volume);
  return build_inverse(lowering->graph, volume);
}

static int source_points(struct lowering *lowering, struct setting *source) {
  int known = table_get(&lowering->read_data, (const void *)&source, sizeof(struct setting *));
  if (known >= 0) return known;
  setting_expect_group(source, "points value series");
  if (!setting_find(source, "value") == !setting_find(source, "series"))
    setting_fail(source, "a source has either one `value` for all its points, or a `series` with one for each");
  if (!lowering->graph->domain.dimensions) setting_fail(source, "a source needs a grid or a mesh");
  struct rows positions = read_positions(lowering, setting_require(source, "points"), true);
  int points = points_at(lowering, positions, inverse_volume(lowering));
  table_put(&lowering->read_data, (const void *)&source, sizeof(struct setting *), points);
  return points;
}

static struct value lower_source(const struct scope *scope, struct setting *source) {
  struct lowering *lowering = scope->lowering;
  struct graph *graph = lowering->graph;
  int points = source_points(lowering, source);
  struct setting *series = setting_find(source, "series");
  if (series) return node_value(spread_series(lowering, series, points, scope->state->time));
  struct scope own = state_scope(lowering, scope->state);
  own.ghostless = scope->ghostless;
  enter_definition(lowering, source, LAYERS + scope->ghostless);
  int amount = lower_uniform(&own, setting_require(source, "value"));
  leave_definition(lowering);
  return node_value(build_multiply(graph, amount, build_spread(graph, points, open_location(lowering), 0)));
}

struct value source_value(const struct scope *scope, const struct expression *name) {
  struct setting *source = setting_find(setting_find(scope->lowering->root, "sources"), name->name);
  if (!source) return (struct value){0};
  expect_neighbours(scope, name);
  return node_value(per_varying_volume(scope->lowering, lower_source(scope, source).components[0].node));
}

void check_sources(const struct scope *scope) {
  struct setting *sources = setting_find(scope->lowering->root, "sources");
  setting_expect_group(sources, NULL);
  for (int i = 0; sources && i < sources->items.count; i++) {
    expect_free_name(scope->lowering, sources->items.at[i]);
    lower_source(scope, sources->items.at[i]);
  }
}
