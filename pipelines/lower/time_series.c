/* Fields and sources that are given by records in a file, and are linear in time between them. */
#include "pipelines/graph/point_sums.h"
#include "pipelines/lower/data.h"
#include "pipelines/lower/extent.h"

#include <math.h>

/* In the order of the file. */
static double *read_times(struct lowering *lowering, struct setting *group, struct time_series *series) {
  struct setting *dt = setting_find(group, "dt"), *start = setting_find(group, "start");
  double *times = lowering->hosting->readers->times(lowering->arena, lowering->graph, series, !dt);
  double step = dt ? read_number(lowering, dt) : 0, first = start ? read_number(lowering, start) : 0;
  if (dt && step == 0) setting_fail(dt, "records cannot lie 0 apart");
  if (!dt && !times)
    setting_fail(group, "%s gives no times for its records; say how far apart they lie, with `dt`",
                 series->input.file.path);
  if (dt) times = NEW(lowering->arena, double, series->count);
  for (int k = series->count - 1; k >= 0 && (dt || start); k--)
    times[k] = first + (dt ? k * step : times[k] - times[0]);
  return times;
}

/* With room for one more. */
static double *ascending_times(struct lowering *lowering, struct setting *group, struct time_series *series) {
  const double *stored = read_times(lowering, group, series);
  double *times = NEW(lowering->arena, double, series->count + 1);
  series->is_backward = stored[0] > stored[series->count - 1];
  for (int k = 0; k < series->count; k++) {
    int record = series->is_backward ? series->count - 1 - k : k;
    times[k] = stored[record];
    if (!isfinite(times[k])) setting_fail(group, "record %d of %s has no time", record, series->input.file.path);
    if (k && times[k] <= times[k - 1])
      setting_fail(group,
                   "the times in %s must all rise or all fall, but record %d, at %.12g, lies beside one at %.12g",
                   series->input.file.path, record, times[k], times[k - 1]);
  }
  return times;
}

/* A period that the records fill has the first one again at its end already. */
static void settle_times(struct lowering *lowering, struct setting *group, struct time_series *series) {
  struct setting *repeat = setting_find(group, "repeat");
  double *times = ascending_times(lowering, group, series), span = times[series->count - 1] - times[0];
  double period = repeat ? read_positive(lowering, repeat) : span, slack = fmax(1e-12, series->rounding) * span;
  if (period < span - slack) setting_fail(repeat, "the records span %.12g, which is more than this period", span);
  if (!repeat && series->count < 2)
    setting_fail(group, "%s has one record; take a field that never changes from `initial`", series->input.file.path);
  times[series->count] = times[0] + period;
  series->repeats = repeat;
  series->times = graph_add_data(lowering->graph, times, series->count + (period > span + slack), 1);
  note_choice(lowering, series->is_backward);
  note_choice(lowering, series->input.choices.missing);
  for (int i = 0; i < series->input.choices.frame_count; i++)
    note_choice(lowering, (double)series->input.choices.frames[i]);
}

static int add_series(struct lowering *lowering, struct setting *group, struct time_series series) {
  series.input.is_series = true;
  APPEND(lowering->arena, lowering->pipeline->data_files, series.input.file.path);
  enter_definition(lowering, group, 0);
  settle_times(lowering, group, &series);
  leave_definition(lowering);
  APPEND(lowering->arena, lowering->pipeline->series, series);
  return lowering->pipeline->series.count - 1;
}

/* The positions of the two records around a time, and how far it has come from the first to the second. */
struct between {
  int positions[2], share;
};

static int clamped(struct graph *graph, int a, double highest) {
  return build_with_number(graph, OP_MAX, build_with_number(graph, OP_MIN, a, highest), 0);
}

static struct between find_records(struct graph *graph, const struct time_series *series, int time) {
  int times = series->times, rows = graph->data.at[times - 1].rows;
  if (series->repeats) {
    int first = build_on_data(graph, OP_ROW, times, build_constant(graph, 0)),
        period = build_subtract(graph, build_on_data(graph, OP_ROW, times, build_constant(graph, rows - 1)), first);
    time = build_add(graph, first, build_op(graph, OP_MOD, build_subtract(graph, time, first), period, 0));
  }
  time = build_convert(graph, time, false);
  int before = clamped(graph, build_with_number(graph, OP_SUBTRACT, build_on_data(graph, OP_RANK, times, time), 1),
                       rows - 2),
      after = build_with_number(graph, OP_ADD, before, 1), from = build_on_data(graph, OP_ROW, times, before);
  int length = build_subtract(graph, build_on_data(graph, OP_ROW, times, after), from);
  return (struct between){{before, after},
                          clamped(graph, build_divide(graph, build_subtract(graph, time, from), length), 1)};
}

static int blend(struct graph *graph, int share, const int records[2]) {
  return build_op(graph, OP_FMA, share, build_subtract(graph, records[1], records[0]), records[0]);
}

static int series_of_field(struct lowering *lowering, const struct symbol *field, struct setting *setting,
                           int component) {
  int key[] = {field->index, component, 0}, number = table_get(&lowering->read_data, key, sizeof key);
  if (number >= 0) return number;
  struct setting *group = setting_item(setting, component);
  setting_expect_group(group, "file dataset frame dimensions missing dt start repeat");
  /* It has no place in the state, so its packing is kept under a slot that cannot be. */
  struct input input =
      read_input(lowering, field, group, component, setting_count(setting), -1 - lowering->pipeline->series.count);
  number = add_series(lowering, group, (struct time_series){.input = input});
  table_put(&lowering->read_data, key, sizeof key, number);
  return number;
}

static void expect_series_alone(const struct symbol *field, struct setting *setting) {
  static const char *const others[] = {"initial", "rate", "implicit", "next", "noise"};
  for (int i = 0; i < COUNT_OF(others); i++)
    if (setting_find(field->setting, others[i]))
      setting_fail(setting_find(field->setting, others[i]), "a field with a `series` takes all its values from there");
  if (!names_files(setting) || setting_count(setting) > AXES)
    setting_fail(setting, "expected { file = \"...\"; }, or a list of two or three such groups for a vector");
}

struct value series_value(struct lowering *lowering, const struct symbol *field, int time) {
  struct graph *graph = lowering->graph;
  struct setting *setting = setting_find(field->setting, "series");
  expect_series_alone(field, setting);
  struct value value = {.count = setting_count(setting)};
  for (int c = 0; c < value.count; c++) {
    int number = series_of_field(lowering, field, setting, c), records[2];
    const struct time_series *series = &lowering->pipeline->series.at[number];
    struct between between = find_records(graph, series, time);
    for (int i = 0; i < 2; i++) {
      records[i] = graph_intern(graph, (struct node){.op = OP_RECORD,
                                                     .args = {between.positions[i]},
                                                     .slot = number,
                                                     .packing = slot_packing(graph, series->input.slot),
                                                     .single = graph_is_single(graph)});
      name_node(graph, records[i], format(lowering->arena, "a record of %s", field->name), false);
    }
    value.components[c].node = blend(graph, between.share, records);
  }
  return value;
}

static int series_of_source(struct lowering *lowering, struct setting *group, int points) {
  int number = table_get(&lowering->read_data, (const void *)&group, sizeof(struct setting *));
  if (number >= 0) return number;
  setting_expect_group(group, "file dataset missing dt start repeat");
  struct setting *dataset = setting_find(group, "dataset");
  struct input input = {read_input_path(lowering, setting_require(group, "file")),
                        dataset ? setting_string(dataset) : group->parent->name,
                        .choices = read_input_choices(lowering, group),
                        .points = data_of(lowering->graph, node_at(lowering->graph, points))->rows};
  number = add_series(lowering, group, (struct time_series){.input = input, points});
  table_put(&lowering->read_data, (const void *)&group, sizeof(struct setting *), number);
  return number;
}

int spread_series(struct lowering *lowering, struct setting *group, int points, int time) {
  struct graph *graph = lowering->graph;
  int number = series_of_source(lowering, group, points), location = open_location(lowering), records[2];
  struct between between = find_records(graph, &lowering->pipeline->series.at[number], time);
  for (int i = 0; i < 2; i++) {
    struct node amounts = {.op = OP_AMOUNTS, .args = {between.positions[i], location}, .slot = number};
    records[i] = build_spread(graph, points, location, graph_intern(graph, amounts));
  }
  return blend(graph, between.share, records);
}
