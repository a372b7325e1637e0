#include "codelets/emit/data.h"

static int item_of(const struct emitter *emitter, int node) {
  return data_item(&emitter->module->items, emitter->group->graph, node);
}

const char *table_value(const struct emitter *emitter, const struct instruction *table, const char *argument) {
  const struct graph *graph = emitter->group->graph;
  return format(emitter->arena, "st_table((ST_GLOBAL const double *)ST_ITEM(%d), %d, %s)", item_of(emitter, table->node),
                data_of(graph, node_at(graph, table->node))->rows, argument);
}

/* The traces from the place that a uniform node gives. */
static const char *traces_from(const struct emitter *emitter, int node) {
  return node ? format(emitter->arena, "traces + (long)%s", uniform_name(emitter, node)) : "traces";
}

static const char *point_arguments(const struct emitter *emitter, const char *const at[AXES], bool wraps) {
  struct text text = text_new(emitter->arena);
  for (int axis = 0; axis < AXES; axis++) {
    if (axis >= emitter->grid->dimensions) text_print(&text, ", 0");
    else if (wraps && emitter->grid->periodic[axis]) text_print(&text, ", st_wrap(%s, CELLS_%c)", at[axis], 'X' + axis);
    else text_print(&text, ", %s", at[axis]);
  }
  return text.chars;
}

const char *spread_arguments(const struct site *site, const struct instruction *spread, const char *const at[AXES]) {
  const struct emitter *emitter = site->emitter;
  struct site from = *site;
  int item = item_of(emitter, spread->node), record = node_at(emitter->group->graph, spread->node)->args[2];
  const char *seen[AXES];
  for (int axis = 0; axis < AXES; axis++) from.position[axis] = at[axis];
  for (int axis = 0; axis < AXES; axis++) seen[axis] = viewed_index(&from, &spread->view, axis);
  return format(emitter->arena, "ST_ITEM(%d), %s%s", item,
                record ? traces_from(emitter, record) : format(emitter->arena, "st_amounts(ST_ITEM(%d))", item),
                point_arguments(emitter, seen, true));
}

const char *spread_value(const struct site *site, const struct instruction *spread) {
  if (site->is_far_from_points) return spread->single ? "0.0f" : "0.0";
  return format(site->emitter->arena, "st_spread%s(%s)", spread->single ? "f" : "",
                spread_arguments(site, spread, site->position));
}

const char *probe_arguments(const struct emitter *emitter, const struct group_value *probe) {
  return format(emitter->arena, "ST_ITEM(%d), %s", item_of(emitter, probe->node),
                traces_from(emitter, node_at(emitter->group->graph, probe->node)->args[1]));
}

void emit_probe(const struct site *site, const struct group_value *probe, const char *value, const char *condition) {
  const struct emitter *emitter = site->emitter;
  if (site->is_far_from_points) return;
  text_line(emitter->text, "%sst_probe(%s%s, %s);", *condition ? format(emitter->arena, "if (%s) ", condition) : "",
            probe_arguments(emitter, probe), point_arguments(emitter, site->position, false), value);
}

const char *and_far_from_points(const struct emitter *emitter, const char *condition, const char *const first[AXES],
                                const int64_t count[AXES]) {
  struct text text = text_new(emitter->arena);
  text_print(&text, "%s", condition);
  for (int kind = 0; kind < ST_POINT_KINDS; kind++) {
    if (!emitter->kernel->data.points[kind]) continue;
    const char *joint = text.length ? " && !(" : "!(";
    for (int axis = AXES - 1; axis >= 0; axis--) {
      if (!first[axis]) continue;
      text_print(&text, "%sst_meets(%s, %" PRId64 ", call.launch.near[%d][0][%d], call.launch.near[%d][1][%d], %" PRId64 ")",
                 joint, first[axis], count[axis], kind, axis, kind, axis,
                 emitter->grid->periodic[axis] ? emitter->grid->cells[axis] : 0);
      joint = " && ";
    }
    text_print(&text, ")");
  }
  return text.chars;
}
