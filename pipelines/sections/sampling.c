/* The settings that choose which points an output has, and how a picture shows them. */
#include "pipelines/lower/data.h"
#include "pipelines/sections/sections.h"

static double read_position(struct lowering *lowering, struct setting *setting, int axis) {
  const struct pipeline *pipeline = lowering->pipeline;
  double position = read_number(lowering, setting);
  if (!is_on_grid(pipeline, axis, position))
    setting_fail(setting, "%c = %g lies outside the grid, which runs from %g to %g", axis_letter(axis), position,
                 pipeline->lower[axis], grid_upper(pipeline, axis));
  return position;
}

static void read_slice(struct lowering *lowering, struct setting *slice, struct output *output) {
  static const char *const letters[AXES + 1] = {"", "x", "x y", "x y z"};
  int dimensions = lowering->graph->domain.dimensions;
  if (lowering->graph->domain.mesh && dimensions < AXES) setting_fail(slice, "the mesh has no levels to slice");
  setting_expect_group(slice, lowering->graph->domain.mesh ? "z" : letters[dimensions]);
  for (int i = 0; i < slice->items.count; i++) {
    int axis = slice->items.at[i]->name[0] - 'x';
    output->sliced[axis] = true;
    output->slice[axis] = read_position(lowering, slice->items.at[i], axis);
  }
}

/* Their file has their positions once, so those never change. */
static void read_points(struct lowering *lowering, struct setting *points, struct output *output) {
  struct graph *graph = lowering->graph;
  output->receivers = read_positions(lowering, points, false);
  output->points = points_at(lowering, output->receivers, build_constant(graph, 1));
  graph->data.at[graph->data.count - 1].is_settled = true;
}

/* Of three dimensions, a picture shows the middle plane across z. */
static void prepare_picture(struct lowering *lowering, struct setting *group, struct output *output) {
  int left = lowering->graph->domain.dimensions - output->sliced[0] - output->sliced[1] - output->sliced[2];
  if (left == 0) setting_fail(group, "a picture needs at least one axis; write .csv or .h5 instead");
  if (left == AXES && !setting_find(group, "points")) {
    output->sliced[2] = true;
    output->slice[2] = (lowering->pipeline->lower[2] + grid_upper(lowering->pipeline, 2)) / 2;
  }
  struct setting *range = setting_find(group, "range");
  for (int end = 0; end < 2 && setting_count(range) == 2; end++)
    output->range[end] = read_number(lowering, setting_item(range, end));
  if (range && output->range[0] >= output->range[1])
    setting_fail(range, "expected the least and the greatest value to show, such as [0, 1]");
}

void read_sampling(struct lowering *lowering, struct setting *group, struct output *output) {
  struct setting *slice = setting_find(group, "slice"), *points = setting_find(group, "points"),
                 *either = slice ? slice : points;
  if (slice && points) setting_fail(group, "give only one of `slice` and `points`");
  if (either && !lowering->graph->domain.dimensions) setting_fail(either, "there is no grid to take points from");
  if (either && (output->kind == OUTPUT_CSV || !output->file))
    setting_fail(either, "this needs a `file` that ends in .h5, .npy or .png");
  if (output->kind == OUTPUT_CSV && setting_find(group, "fields"))
    setting_fail(setting_find(group, "fields"), "a .csv file holds the monitors; make these monitors, or write .h5");
  if (output->kind != OUTPUT_PNG && setting_find(group, "range"))
    setting_fail(setting_find(group, "range"), "only a .png file has a range");
  if (points && lowering->graph->domain.mesh) setting_fail(points, "receivers need a grid");
  if (slice) read_slice(lowering, slice, output);
  if (points) read_points(lowering, points, output);
  if (output->kind == OUTPUT_PNG) prepare_picture(lowering, group, output);
}
