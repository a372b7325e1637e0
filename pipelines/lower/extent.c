#include "pipelines/lower/extent.h"

#include "pipelines/lower/lower.h"

int listed_axes(struct lowering *lowering, const struct symbol *symbol, int axes[AXES]) {
  struct setting *setting = setting_find(symbol->setting, "axes");
  int dimensions = lowering->graph->domain.dimensions, seen = 0;
  for (int axis = 0; axis < dimensions; axis++) axes[axis] = axis;
  if (!setting) return dimensions;
  if (!can_pack(lowering->graph)) setting_fail(setting, "`axes` needs a grid without `storage`, and no mesh");
  for (int i = 0; i < setting_count(setting); i++) {
    struct setting *item = setting_item(setting, i);
    int axis = setting_keyword(item, "x y z");
    if (axis >= dimensions) setting_fail(item, "the grid has no %c axis", axis_letter(axis));
    if (seen >> axis & 1) setting_fail(item, "%c is listed twice", axis_letter(axis));
    seen |= 1 << axis;
    axes[i] = axis;
  }
  return setting_count(setting);
}

int lacking_axes(struct lowering *lowering, const struct symbol *symbol) {
  int axes[AXES] = {0}, count = listed_axes(lowering, symbol, axes),
      lacks = (1 << lowering->graph->domain.dimensions) - 1;
  for (int i = 0; i < LESSER(count, AXES); i++) lacks &= ~(1 << axes[i]);
  return lacks;
}

int derived_lacks(const struct graph *graph, int id) {
  return graph->packings.count && can_pack(graph) && node_at(graph, id)->variation == VARYING ? constant_axes(graph, id)
                                                                                              : 0;
}

static void expect_own_axes(struct lowering *lowering, const struct symbol *field, int node,
                            const struct expression *at) {
  int foreign = node_at(lowering->graph, node)->varies & lacking_axes(lowering, field);
  if (!foreign) return;
  char letter = axis_letter(__builtin_ctz(foreign));
  const char *message = format(
      lowering->arena, "'%s' has no %c axis, but is given something that varies along %c; reduce that, as with mean_%c",
      field->name, letter, letter, letter);
  if (at) expression_fail(at, "%s", message);
  setting_fail(setting_require(field->setting, "boundary"), "%s", message);
}

/* Its state has no fields, and refuses them. */
static int lower_condition(struct lowering *lowering, const struct symbol *field, struct setting *within,
                           int location) {
  const struct expression *at = setting_expression(within);
  struct state *state = state_new(lowering, build_clock(lowering->graph, CLOCK_T), "");
  state->within = at;
  struct scope scope = state_scope(lowering, state);
  bool outer_moved = lowering->moved;
  enter_definition(lowering, within, 0);
  int condition = locate(lowering, expect_scalar(lower_expression(&scope, at), at), ~0, location, at).node;
  leave_definition(lowering);
  lowering->moved = outer_moved;
  if (node_at(lowering->graph, condition)->varies & VARIES_IN_TIME)
    expression_fail(at, "`within` is a condition on position and parameters, and cannot use the time or a reduction");
  expect_own_axes(lowering, field, condition, at);
  return condition;
}

struct value settle_extent(struct lowering *lowering, struct symbol *field, struct value value,
                           const struct expression *at) {
  struct graph *graph = lowering->graph;
  struct setting *within = setting_find(field->setting, "within");
  int lacks = lacking_axes(lowering, field);
  for (int c = 0; c < value.count; c++) {
    struct scalar *scalar = &value.components[c];
    scalar->located &= ~lacks;
    scalar->location &= ~lacks;
    field->conditions[c] = within ? lower_condition(lowering, field, within, scalar->location) : 0;
    if (within && can_pack(graph)) {
      struct packing cover =
          cover_condition(graph, field->conditions[c], grid_box(&graph->domain, scalar->location), lacks);
      field->packings[c] = graph_add_packing(graph, &cover);
    } else {
      field->packings[c] = packing_without(graph, lacks);
    }
    scalar->node = confine_and_pack(lowering, field, c, scalar->node, at);
  }
  return value;
}

int confine(struct lowering *lowering, const struct symbol *field, int component, int node,
            const struct expression *at) {
  struct graph *graph = lowering->graph;
  if (field->packings[component]) expect_own_axes(lowering, field, node, at);
  int condition = field->conditions[component];
  return condition ? build_op(graph, OP_SELECT, condition, node, build_constant(graph, 0)) : node;
}

int confine_and_pack(struct lowering *lowering, const struct symbol *field, int component, int node,
                     const struct expression *at) {
  node = confine(lowering, field, component, node, at);
  return field->packings[component] ? build_packed(lowering->graph, node, field->packings[component]) : node;
}

/* An array of the field's kind has been confined already. */
struct value confine_layer(struct lowering *lowering, const struct symbol *field, struct value value, int layer) {
  for (int c = 0; c < value.count; c++) {
    int *id = &value.components[c].node;
    const struct node *node = node_at(lowering->graph, *id);
    bool is_done = (node->op == OP_FIELD || node->op == OP_HOLD) && node->packing == field->packings[c];
    if (layer == LAYER_PINNED && !is_done) *id = confine_and_pack(lowering, field, c, *id, NULL);
    else if (field->packings[c]) expect_own_axes(lowering, field, *id, NULL);
  }
  return value;
}

int *confine_state(struct lowering *lowering, int *nodes) {
  for (const struct symbol *field = lowering->symbols.at; field < lowering->symbols.at + lowering->symbols.count;
       field++)
    for (int c = 0; c < field->value.count && field->kind == SYMBOL_FIELD; c++)
      nodes[field->slot + c] = confine(lowering, field, c, nodes[field->slot + c], NULL);
  return nodes;
}

int unconfined(const struct graph *graph, int id) {
  if (node_at(graph, id)->op == OP_HOLD && node_at(graph, id)->packing) id = node_at(graph, id)->args[0];
  const struct node *node = node_at(graph, id);
  return node->op == OP_SELECT && node_at(graph, node->args[2])->op == OP_CONSTANT ? node->args[1] : id;
}

int as_one_number(struct graph *graph, int id) {
  if (node_is_uniform(graph, id)) return id;
  return derived_lacks(graph, id) == (1 << graph->domain.dimensions) - 1 ? build_reduction(graph, OP_LARGEST, id, 0)
                                                                         : 0;
}
