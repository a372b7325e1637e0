/* The settings of a solenoidal field, and the obstacles in it. */
#include "pipelines/lower/boundary.h"
#include "pipelines/lower/placeholders.h"
#include "pipelines/lower/tangent.h"
#include "pipelines/methods/projection.h"

static void expect_faces(struct lowering *lowering, const struct symbol *field) {
  static const char *const others[] = {"axes", "within", "series"};
  const struct grid *domain = &lowering->graph->domain;
  const struct setting *flag = setting_require(field->setting, "solenoidal");
  bool is_on_faces = domain->dimensions && !domain->mesh && field->value.count >= domain->dimensions && !field->part;
  for (int c = 0; c < domain->dimensions && is_on_faces; c++)
    is_on_faces = field->value.components[c].location == 1 << c;
  if (!is_on_faces)
    setting_fail(flag, "this needs a real vector on a grid, with a component for each axis and location = \"face\"");
  for (int i = 0; i < COUNT_OF(others); i++)
    if (setting_find(field->setting, others[i])) setting_fail(flag, "such a field can have no `%s`", others[i]);
}

static int lower_solid(struct lowering *lowering, struct state *state, struct setting *solid) {
  const struct expression *at = setting_expression(solid);
  struct scope scope = state_scope(lowering, state);
  return locate(lowering, lower_scalar(&scope, at), ~0, 0, at).node;
}

static void expect_fixed(struct lowering *lowering, struct setting *solid) {
  struct graph *graph = lowering->graph;
  struct tangents changes = {graph, {.arena = lowering->arena}, .first = graph->nodes.count};
  int one = build_constant(graph, 1), *arrays = NEW(lowering->arena, int, lowering->pipeline->fields.count);
  struct state *state = state_of_placeholders(lowering, arrays);
  seed_tangent(&changes, state->time, one);
  for (int i = 0; i < lowering->symbols.count; i++) {
    const struct symbol *field = &lowering->symbols.at[i];
    for (int c = 0; c < field->value.count && field->kind == SYMBOL_FIELD && is_evolved(field); c++)
      seed_tangent(&changes, arrays[field->slot + c], one);
  }
  if (tangent_of(&changes, lower_solid(lowering, state, solid)) || changes.met_jump || changes.met_opaque)
    setting_fail(solid, "an obstacle is fixed, so this cannot use the time or a field that changes");
}

void check_flows(struct lowering *lowering) {
  for (const struct symbol *field = lowering->symbols.at; field < lowering->symbols.at + lowering->symbols.count;
       field++) {
    if (field->kind != SYMBOL_FIELD) continue;
    struct setting *solid = setting_find(field->setting, "solid"), *rtol = setting_find(field->setting, "rtol");
    if (is_solenoidal(field)) expect_faces(lowering, field);
    else if (solid) setting_fail(solid, "only a field with solenoidal = true has obstacles");
    else if (rtol && !setting_find(field->setting, "implicit"))
      setting_fail(rtol, "this is for a field that is solenoidal or has an implicit part; error control is time.rtol");
    if (solid) expect_fixed(lowering, solid);
  }
}

/* A face on a wall has one cell. */
static int on_either_side(struct graph *graph, int solid, int axis) {
  if (!graph->domain.periodic[axis] && !node_is_uniform(graph, solid)) {
    int zero = build_constant(graph, 0);
    solid = choose_by_index(
        graph,
        (struct node){
            .op = OP_WALL, .args = {solid, zero, zero}, .axis = axis, .wall = -1, .hi = graph->domain.cells[axis] - 1});
  }
  return build_op(graph, OP_OR, solid, build_shift(graph, solid, axis, -1), 0);
}

void place_solids(struct lowering *lowering, struct state *state) {
  struct graph *graph = lowering->graph;
  for (struct symbol *field = lowering->symbols.at; field < lowering->symbols.at + lowering->symbols.count; field++) {
    struct setting *setting = field->kind == SYMBOL_FIELD ? setting_find(field->setting, "solid") : NULL;
    if (!setting) continue;
    int solid = build_with_number(graph, OP_UNEQUAL, lower_solid(lowering, state, setting), 0);
    solid = build_convert(graph, solid, graph_is_single(graph));
    for (int c = 0; c < field->value.count; c++) {
      int closed = c < graph->domain.dimensions ? on_either_side(graph, solid, c) : solid;
      field->conditions[c] = build_with_number(graph, OP_EQUAL, closed, 0);
    }
  }
}
