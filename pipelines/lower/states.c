#include "pipelines/lower/states.h"

#include "pipelines/lower/boundary.h"
#include "pipelines/lower/complex.h"
#include "pipelines/lower/data.h"
#include "pipelines/lower/extent.h"
#include "pipelines/lower/families.h"
#include "pipelines/lower/lower.h"

struct state *state_new(struct lowering *lowering, int time, const char *label) {
  int count = lowering->symbols.count;
  struct state *state = NEW(lowering->arena, struct state, 1);
  *state = (struct state){.time = time, .label = label, .wall_times = NEW(lowering->arena, int, count)};
  state->layers = arena_allocate(lowering->arena, count, sizeof *state->layers);
  for (int i = 0; i < count; i++) state->wall_times[i] = time;
  return state;
}

void state_fill(struct lowering *lowering, struct state *state, const int *nodes, bool pinned) {
  for (int i = 0; i < lowering->symbols.count; i++) {
    const struct symbol *field = &lowering->symbols.at[i];
    if (field->kind != SYMBOL_FIELD || has_series(field)) continue;
    struct value value = field->value;
    for (int c = 0; c < value.count; c++) value.components[c].node = nodes[field->slot + c];
    for (int layer = LAYER_RAW; layer <= (pinned ? LAYER_PINNED : LAYER_RAW); layer++) state->layers[i][layer] = value;
  }
}

struct state *stored_state(struct lowering *lowering) {
  const variable_list *fields = &lowering->pipeline->fields;
  int *nodes = NEW(lowering->arena, int, fields->count);
  for (int slot = 0; slot < fields->count; slot++) {
    nodes[slot] = build_field(lowering->graph, slot);
    name_node(lowering->graph, nodes[slot], fields->at[slot].name, false);
  }
  struct state *state = state_new(lowering, build_clock(lowering->graph, CLOCK_T), "");
  state_fill(lowering, state, nodes, true);
  return state;
}

struct scope state_scope(struct lowering *lowering, struct state *state) {
  return (struct scope){.lowering = lowering, .state = state, .time = state->time};
}

static void enter_field(struct lowering *lowering, const struct symbol *field, const struct setting *setting) {
  enter_definition(lowering, setting, 0);
  lowering->visits.at[lowering->visits.count - 1].lacks = lacking_axes(lowering, field);
}

/* One field may start from another whose boundary data use the first. That is a cycle only if the ghosts are read, so
 * they are left out unless the expression turns out to need them. */
static struct value lower_initial(struct lowering *lowering, struct state *state, const struct symbol *field,
                                  struct setting *initial) {
  struct scope scope = state_scope(lowering, state);
  struct value value = {0};
  bool outer_moved = lowering->moved;
  lowering->moved = false;
  for (int round = 0; round <= lowering->moved; round++) {
    scope.ghostless = round == 0;
    enter_field(lowering, field, initial);
    value = lower_for_field(&scope, field, initial);
    leave_definition(lowering);
  }
  lowering->moved = outer_moved;
  return value;
}

static struct value initial_value(struct lowering *lowering, struct state *state, struct symbol *field) {
  struct setting *initial = setting_find(field->setting, "initial");
  struct value value = node_value(build_constant(lowering->graph, 0));
  bool from_files = names_files(initial);
  if (has_series(field)) value = series_value(lowering, field, state->time);
  else if (initial)
    value = from_files ? lower_input(lowering, field, initial) : lower_initial(lowering, state, field, initial);
  value = with_given_arrays(lowering, field, value, from_files);
  for (int c = 0; c < value.count; c++) {
    int location = declared_location(lowering, field, c, value.count);
    struct scalar *scalar = &value.components[c];
    *scalar = locate(lowering, *scalar, ~0, location < 0 ? lowering->pipeline->location : location,
                     initial && !from_files ? first_expression(initial) : NULL);
    scalar->node = build_convert(lowering->graph, scalar->node, lowering->graph->domain.single);
    *scalar = (struct scalar){.node = scalar->node, .located = scalar->located, .location = scalar->location};
  }
  return field->value =
             settle_extent(lowering, field, value, initial && !from_files ? first_expression(initial) : NULL);
}

static void name_value(struct lowering *lowering, const struct state *state, const struct symbol *symbol,
                       struct value value, bool is_state) {
  for (int c = 0; c < value.count; c++) {
    const char *name = format(lowering->arena, "%s%s", component_name(lowering, symbol, c, value.count), state->label);
    if (node_at(lowering->graph, value.components[c].node)->op != OP_FIELD)
      name_node(lowering->graph, value.components[c].node, name, is_state);
    if (value.imaginary[c] && node_at(lowering->graph, value.imaginary[c])->op != OP_FIELD)
      name_node(lowering->graph, value.imaginary[c], format(lowering->arena, "im %s", name), is_state);
  }
}

void lower_update(struct lowering *lowering, struct state *state, const struct symbol *field, struct setting *setting,
                  int *nodes) {
  struct scope scope = state_scope(lowering, state);
  struct value value = lower_for_field(&scope, field, setting);
  const struct expression *at = first_expression(setting);
  bool is_scalar = value.count == 1;
  if (field->value.count == 1) expect_scalar(value, at);
  for (; value.count < field->value.count && is_scalar && setting == setting_find(field->setting, "noise");
       value.count++)
    value.components[value.count] = value.components[0];
  if (value.count != field->value.count)
    expression_fail(at, "'%s' is a vector of %d components; write as many, with vec(...) or as a list", field->name,
                    field->value.count);
  for (int c = 0; c < value.count; c++) {
    const struct scalar *own = &field->value.components[c];
    int node = locate(lowering, value.components[c], own->located, own->location, at).node;
    nodes[field->slot + c] = confine_and_pack(lowering, field, c, node, at);
  }
}

static void lower_next(struct lowering *lowering, struct state *after, const struct symbol *field) {
  struct setting *next = setting_find(field->setting, "next");
  if (after->nexts[field->slot]) return;
  for (int c = 0; c < field->value.count && !next; c++)
    after->nexts[field->slot + c] = after->unchanged[field->slot + c];
  if (!next) return;
  enter_field(lowering, field, next);
  lower_update(lowering, after->before, field, next, after->nexts);
  leave_definition(lowering);
}

int *state_nexts(struct lowering *lowering, struct state *state, const int *unchanged) {
  struct state *after = state_new(lowering, build_clock(lowering->graph, CLOCK_T_NEXT), " after the step");
  after->before = state;
  after->unchanged = unchanged;
  after->nexts = NEW(lowering->arena, int, lowering->pipeline->fields.count);
  state->after = after;
  for (int i = 0; i < lowering->symbols.count; i++)
    if (lowering->symbols.at[i].kind == SYMBOL_FIELD) lower_next(lowering, after, &lowering->symbols.at[i]);
  return after->nexts;
}

static struct value value_after_step(struct lowering *lowering, struct state *after, const struct symbol *field) {
  struct value value = field->value;
  lower_next(lowering, after, field);
  for (int c = 0; c < value.count; c++)
    value.components[c].node =
        build_array(lowering->graph, without_ghosts(lowering->graph, after->nexts[field->slot + c]));
  return value;
}

/* The state's own array of it is only for files and host programs. */
static struct value value_of_series(struct lowering *lowering, const struct state *state, const struct symbol *field) {
  struct value value = field->value, records = series_value(lowering, field, state->time);
  for (int c = 0; c < value.count; c++)
    value.components[c].node = confine_and_pack(lowering, field, c, records.components[c].node, NULL);
  return value;
}

struct value field_layer(struct lowering *lowering, struct state *state, struct symbol *field, int layer) {
  struct value *value = &state->layers[field->index][layer];
  if (value->count) return *value;
  if (state->within)
    expression_fail(state->within, "`within` is a condition on position and parameters, and cannot use the field '%s'",
                    field->name);
  if (layer == LAYER_RAW && !state->initial && has_series(field))
    return *value = value_of_series(lowering, state, field);
  if (layer == LAYER_RAW)
    return *value = state->before ? value_after_step(lowering, state, field) : initial_value(lowering, state, field);
  struct scope scope = {.lowering = lowering, .state = state, .time = state->wall_times[field->index]};
  *value = add_layer(&scope, field, field, field_layer(lowering, state, field, layer - 1), layer);
  *value = confine_layer(lowering, field, *value, layer);
  if (layer == LAYER_PINNED) name_value(lowering, state, field, *value, true);
  return *value;
}

int *state_nodes(struct lowering *lowering, struct state *state) {
  int *nodes = NEW(lowering->arena, int, lowering->pipeline->fields.count);
  for (int i = 0; i < lowering->symbols.count; i++) {
    struct symbol *field = &lowering->symbols.at[i];
    if (field->kind != SYMBOL_FIELD) continue;
    struct value value = field_layer(lowering, state, field, LAYER_PINNED);
    for (int c = 0; c < value.count; c++) nodes[field->slot + c] = value.components[c].node;
  }
  return nodes;
}

struct symbol *task_rules(struct lowering *lowering, struct symbol *task) {
  struct setting *like = setting_find(task->setting, "like"), *boundary = setting_find(task->setting, "boundary");
  struct setting *time = setting_find(task->setting, "time");
  if (like && boundary) setting_fail(like, "a task has either `like` or `boundary`, not both");
  if (time && !like && !boundary)
    setting_fail(time, "this says when boundary data are taken, so the task needs `like` or `boundary`");
  if (!like) return boundary ? task : NULL;
  struct symbol_range fields = named_symbols(lowering, like);
  if (!fields.count || fields.first->kind != SYMBOL_FIELD)
    setting_fail(like, "'%s' is not a field", setting_string(like));
  if (fields.count > (fields.first->part ? 2 : 1))
    setting_fail(like, "'%s' is an array; pick a member with a subscript", setting_string(like));
  return fields.first;
}

static struct value place_task(const struct scope *scope, struct symbol *task, struct symbol *like, struct value value,
                               const struct expression *at) {
  struct lowering *lowering = scope->lowering;
  if (is_complex(value)) {
    struct value real = place_task(scope, task, like, real_part(lowering, value), at);
    return complex_value(lowering, real, place_task(scope, task, like, imaginary_part(lowering, value), at), at);
  }
  bool borrows = like && like != task;
  struct value model = borrows ? field_layer(lowering, scope->state, like, LAYER_RAW) : value;
  if (model.count != value.count)
    expression_fail(at, "the task has %d components, but '%s' has %d", value.count, like->name, model.count);
  for (int c = 0; c < value.count; c++) {
    int location = declared_location(lowering, task, c, value.count);
    if (location >= 0) value.components[c] = locate(lowering, value.components[c], ~0, location, at);
    if (borrows) value.components[c] = locate(lowering, value.components[c], ~0, model.components[c].location, at);
    if (like) value.components[c] = locate_anywhere(lowering, value.components[c]);
  }
  return value;
}

static struct value with_boundary(const struct scope *scope, struct symbol *task, struct symbol *like,
                                  struct value value) {
  struct scope walls = *scope;
  struct setting *time = setting_find(task->setting, "time");
  if (time) walls.time = lower_uniform(scope, time);
  for (int layer = LAYER_RAW + 1; layer <= (scope->ghostless ? LAYER_PINNED : LAYER_EXTENDED); layer++) {
    value = add_layer(&walls, task, like, value, layer);
    if (layer == LAYER_PINNED) name_value(scope->lowering, scope->state, task, value, true);
  }
  return value;
}

struct value task_value(const struct scope *scope, struct symbol *task) {
  struct lowering *lowering = scope->lowering;
  struct value *known = &scope->state->layers[task->index][scope->ghostless ? LAYER_PINNED : LAYER_EXTENDED];
  if (setting_find(task->setting, "solve")) return lower_solve(scope, task);
  if (setting_find(task->setting, "rtol"))
    setting_fail(setting_find(task->setting, "rtol"), "only a task with `solve` has this");
  lowering->moved |= task->moves;
  if (known->count && !scope->wall) return *known;
  struct setting *definition =
      task->setting->kind == SETTING_GROUP ? setting_require(task->setting, "value") : task->setting;
  struct scope inner = state_scope(lowering, scope->state);
  inner.wall = scope->wall;
  inner.ghostless = scope->ghostless;
  inner.edge = scope->wall ? scope->edge : NULL;
  if (scope->wall) inner.time = scope->time;
  /* A task that reads a solution may be part of its equation too. */
  int layer = scope->wall ? scope->wall->layer : LAYERS + scope->ghostless;
  enter_definition(lowering, task->setting, layer + (LAYERS + 2) * lowering->open_solves);
  bool outer_moved = lowering->moved;
  lowering->moved = false;
  struct value value = lower_complex_setting(&inner, definition);
  if (is_declared_complex(task->setting)) value = as_complex(lowering, value);
  task->is_complex |= is_complex(value);
  task->moves = lowering->moved;
  lowering->moved |= outer_moved;
  if (!scope->wall) {
    struct symbol *like = task_rules(lowering, task);
    value = place_task(&inner, task, like, value, first_expression(definition));
    name_value(lowering, scope->state, task, value, false);
    *known = value = like ? with_boundary(&inner, task, like, value) : value;
  }
  leave_definition(lowering);
  return value;
}
