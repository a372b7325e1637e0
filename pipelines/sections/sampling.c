/* The settings that choose which points an output has, and how a picture shows them. */
#include "pipelines/lower/data.h"
#include "pipelines/sections/sections.h"

static double read_position(struct lowering *lowering, struct setting *setting, int axis) {
  const struct pipeline *pipeline = lowering->pipeline;
  double position = read_number(lowering, setting);
  if (!is_on_grid(pipeline, axis, position))
    setting_fail(setting, "%c = %g lies outside the grid, which runs from %g to %g", axis_letter(axis), position,
                 grid_end(pipeline, axis, 0), grid_upper(pipeline, axis));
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

bool read_flag(struct setting *group, const char *name) {
  const struct setting *flag = setting_find(group, name);
  if (flag && flag->kind != SETTING_BOOLEAN) setting_fail(flag, "expected true or false");
  return flag && flag->truth;
}

static void read_style(struct lowering *lowering, struct setting *group, struct output *output) {
  struct setting *range = setting_find(group, "range");
  for (int end = 0; end < 2 && setting_count(range) == 2; end++)
    output->range[end] = read_number(lowering, setting_item(range, end));
  if (range && output->range[0] >= output->range[1])
    setting_fail(range, "expected the least and the greatest value to show, such as [0, 1]");
  output->points_down = read_flag(group, "down");
}

/* Of three dimensions, a picture shows the middle plane across z. */
static bool prepare_picture(struct lowering *lowering, struct setting *group, struct output *output) {
  const struct grid *domain = &lowering->graph->domain;
  struct setting *against = setting_find(group, "against");
  int left = output->points ? 1 : domain->dimensions - output->sliced[0] - output->sliced[1] - output->sliced[2];
  bool is_line = left <= 1 && (!domain->mesh || output->points), is_regular = output->every > 0 || output->every_steps;
  bool against_time = against ? setting_keyword(against, "space time") : !left || (output->points && is_regular);
  if (against_time && !is_line)
    setting_fail(against, "only a line or receivers can be drawn against time; give a `slice`");
  if (!against_time && !left) setting_fail(against, "one point can be drawn only against time");
  if (left == AXES) {
    output->sliced[2] = true;
    output->slice[2] = (grid_end(lowering->pipeline, 2, 0) + grid_upper(lowering->pipeline, 2)) / 2;
  }
  read_style(lowering, group, output);
  if (against_time) output->kind = OUTPUT_HISTORY;
  return is_line && is_regular && !against && !against_time;
}

static void check_kind(struct lowering *lowering, struct setting *group, const struct output *output) {
  static const char *const of_arrays[] = {"slice", "points", "average"}, *const of_pictures[] = {"range", "down",
                                                                                                 "against"};
  bool is_kept = !output->file && setting_find(group, "points") && lowering->hosting->open_ended;
  for (int i = 0; i < COUNT_OF(of_arrays) && (output->kind == OUTPUT_CSV || !output->file) && !is_kept; i++)
    if (setting_find(group, of_arrays[i]))
      setting_fail(setting_find(group, of_arrays[i]),
                   "this needs a `file` that ends in .h5, .nc, .npy, .png, .svg or .pdf");
  if (output->kind == OUTPUT_CSV && setting_find(group, "fields"))
    setting_fail(setting_find(group, "fields"), "a .csv file holds the monitors; make these monitors, or write .h5");
  for (int i = 0; i < COUNT_OF(of_pictures) && output->kind != OUTPUT_PICTURE; i++)
    if (setting_find(group, of_pictures[i]))
      setting_fail(setting_find(group, of_pictures[i]), "only a .png, .svg or .pdf file has this");
}

bool read_sampling(struct lowering *lowering, struct setting *group, struct output *output) {
  struct setting *slice = setting_find(group, "slice"), *points = setting_find(group, "points"),
                 *either = slice ? slice : points;
  if (slice && points) setting_fail(group, "give only one of `slice` and `points`");
  if (either && !lowering->graph->domain.dimensions) setting_fail(either, "there is no grid to take points from");
  check_kind(lowering, group, output);
  if (slice) read_slice(lowering, slice, output);
  if (points) read_points(lowering, points, output);
  return output->kind == OUTPUT_PICTURE && prepare_picture(lowering, group, output);
}
