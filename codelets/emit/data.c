#include "codelets/emit/data.h"

#include "scheduler/tiling/cpu_tiling.h"

/* An index's size depends on its points, so the item's own word says where it is. */
static const char *index_of(const struct emitter *emitter, int item) {
  return format(emitter->arena, "ST_INDEX(%" PRId64 ")", emitter->module->items.starts.at[item]);
}

static int item_of(const struct emitter *emitter, int node) {
  return data_item(&emitter->module->items, emitter->group->stages, node);
}

const char *table_value(const struct emitter *emitter, const struct instruction *table, const char *argument) {
  const struct graph *graph = emitter->group->graph;
  const char *numbers = format(emitter->arena, "(ST_GLOBAL const double *)(data + %" PRId64 ")",
                               emitter->module->items.starts.at[item_of(emitter, table->node)]);
  int rows = data_of(graph, node_at(graph, table->node))->rows;
  if (table->op == OP_ROW)
    return format(emitter->arena, "(%s)[st_clamp((int)(%s), 0, %d)]", numbers, argument, rows - 1);
  return format(emitter->arena, "st_table(%s, %d, %s)", numbers, rows, argument);
}

/* A core's vectors stray only a little beyond a pass's points, and a clamp would make their loads gathers. */
static bool stays_within_margin(const struct site *site, const struct instruction *profile, const struct box *line) {
  const struct group *group = site->emitter->group;
  const struct box *box = &group->passes[site->pass].box;
  int64_t room = PROFILE_MARGIN - CPU_TILE_STEP, offset = profile->view.offset[0];
  return !group->machine->gpu && !site->emitter->lookups && !profile->axis && profile->view.scale[0] == 1 &&
         box->lo[0] + offset >= line->lo[0] - room && box->hi[0] + offset <= line->hi[0] + room;
}

const char *profile_value(const struct site *site, const struct instruction *profile) {
  const struct emitter *emitter = site->emitter;
  const struct box *line = emitter->group->stages->profiles[profile->node];
  int axis = profile->axis;
  const char *index = viewed_index(site, &profile->view, axis);
  if (emitter->grid->periodic[axis]) index = format(emitter->arena, "st_wrap(%s, CELLS_%c)", index, 'X' + axis);
  else if (!stays_within_margin(site, profile, line))
    index = format(emitter->arena, "st_clamp(%s, %" PRId64 ", %" PRId64 ")", index, line->lo[axis], line->hi[axis]);
  return format(emitter->arena, "((ST_GLOBAL const %s *)(data + %" PRId64 "))[%s]",
                profile->single ? "float" : "double", emitter->module->items.starts.at[item_of(emitter, profile->node)],
                plus(emitter->arena, index, PROFILE_MARGIN - line->lo[axis]));
}

/* The test that a box meets the hull of one kind of points. */
static const char *meets_points(const struct emitter *emitter, int kind, const char *const first[AXES],
                                const int64_t count[AXES]) {
  struct text text = text_new(emitter->arena);
  for (int axis = AXES - 1; axis >= 0; axis--)
    if (first[axis])
      text_print(&text,
                 "%sst_meets(%s, %" PRId64 ", call.launch.near[%d][0][%d], call.launch.near[%d][1][%d], %" PRId64 ")",
                 text.length ? " && " : "", first[axis], count[axis], kind, axis, kind, axis,
                 emitter->grid->periodic[axis] ? emitter->grid->cells[axis] : 0);
  return or_true(text.chars);
}

/* On a GPU, a test along the slowest axis spares most rows the loads from an index. It is joined to `condition`. */
static const char *near_site(const struct site *site, int kind, const char *condition) {
  const struct emitter *emitter = site->emitter;
  const char *row[AXES] = {0};
  row[slowest_axis(emitter->grid)] = site->position[slowest_axis(emitter->grid)];
  if (!emitter->group->machine->gpu) return condition;
  return format(emitter->arena, "%s%s%s", meets_points(emitter, kind, row, (int64_t[]){1, 1, 1}),
                *condition ? " && " : "", condition);
}

/* The traces from the place that a uniform node gives. */
static const char *traces_from(const struct emitter *emitter, int node) {
  return node ? format(emitter->arena, "traces + (long)%s", uniform_name(emitter, node)) : "traces";
}

static const char *point_arguments(const struct emitter *emitter, const char *const at[AXES], int first_axis,
                                   bool wraps) {
  struct text text = text_new(emitter->arena);
  for (int axis = first_axis; axis < AXES; axis++) {
    if (axis >= emitter->grid->dimensions) text_print(&text, ", 0");
    else if (wraps && emitter->grid->periodic[axis]) text_print(&text, ", st_wrap(%s, CELLS_%c)", at[axis], 'X' + axis);
    else text_print(&text, ", %s", at[axis]);
  }
  return text.chars;
}

const char *spread_arguments(const struct site *site, const struct instruction *spread, const char *const at[AXES]) {
  const struct emitter *emitter = site->emitter;
  struct site from = *site;
  int record = node_at(emitter->group->graph, spread->node)->args[2];
  const char *index = index_of(emitter, item_of(emitter, spread->node));
  const char *seen[AXES];
  for (int axis = 0; axis < AXES; axis++) from.position[axis] = at[axis];
  for (int axis = 0; axis < AXES; axis++) seen[axis] = viewed_index(&from, &spread->view, axis);
  return format(emitter->arena, "%s, %s%s", index,
                record ? traces_from(emitter, record) : format(emitter->arena, "st_amounts(%s)", index),
                point_arguments(emitter, seen, 0, true));
}

const char *spread_segments(const struct site *site, const struct instruction *spread) {
  const struct emitter *emitter = site->emitter;
  const char *seen[AXES] = {NULL, viewed_index(site, &spread->view, 1), viewed_index(site, &spread->view, 2)};
  return format(emitter->arena, "st_segments(%s%s)", index_of(emitter, item_of(emitter, spread->node)),
                point_arguments(emitter, seen, 1, true));
}

const char *spread_value(const struct site *site, const struct instruction *spread, int index) {
  if (site->is_far_from_points) return spread->single ? "0.0f" : "0.0";
  if (site->has_spread_rows && is_shifted(&spread->view)) return format(site->emitter->arena, "spread%d[n]", index);
  const char *near = near_site(site, ST_SOURCES, ""),
             *value = format(site->emitter->arena, "st_spread%s(%s)", spread->single ? "f" : "",
                             spread_arguments(site, spread, site->position));
  return *near ? format(site->emitter->arena, "(%s ? %s : 0)", near, value) : value;
}

const char *probe_index(const struct emitter *emitter, const struct group_value *probe) {
  return index_of(emitter, item_of(emitter, probe->node));
}

const char *probe_arguments(const struct emitter *emitter, const struct group_value *probe) {
  return format(emitter->arena, "%s, %s", probe_index(emitter, probe),
                traces_from(emitter, node_at(emitter->group->graph, probe->node)->args[1]));
}

void emit_probe(const struct site *site, const struct group_value *probe, const char *value, const char *condition) {
  const struct emitter *emitter = site->emitter;
  if (site->is_far_from_points) return;
  condition = near_site(site, ST_PROBES, condition);
  text_line(emitter->text, "%sst_probe(%s%s, %s);", *condition ? format(emitter->arena, "if (%s) ", condition) : "",
            probe_arguments(emitter, probe), point_arguments(emitter, site->position, 0, false), value);
}

const char *and_far_from_points(const struct emitter *emitter, const char *condition, const char *const first[AXES],
                                const int64_t count[AXES]) {
  for (int kind = 0; kind < ST_POINT_KINDS; kind++)
    if (emitter->kernel->data.points[kind])
      condition = format(emitter->arena, "%s%s!(%s)", condition, *condition ? " && " : "",
                         meets_points(emitter, kind, first, count));
  return condition;
}
