/* The divergence is lowered once on placeholders, with the field's own walls and obstacles. Its derivative along a
 * gradient is then the pressure's equation, closed just where the field is held. */
#include "pipelines/methods/projection.h"

#include "pipelines/lower/boundary.h"
#include "pipelines/lower/extent.h"
#include "pipelines/lower/finish.h"
#include "pipelines/lower/metric.h"
#include "pipelines/lower/placeholders.h"
#include "pipelines/lower/tangent.h"
#include "pipelines/operators/faces.h"
#include "pipelines/solves/solve.h"

struct flow {
  struct lowering *lowering;
  struct graph *graph;
  const struct symbol *field;
  const struct expression *at;
  int order;
  int first;           /* of the placeholders, */
  struct state *model; /* which make up this state, */
  int *arrays;         /* by slot */
  int divergence;
  bool is_given[AXES][2]; /* the normal component, all along a side */
  bool is_closed;         /* it is 0 there, on every side */
};

int field_rtol(struct lowering *lowering, const struct symbol *field) {
  struct setting *rtol = setting_find(field->setting, "rtol");
  int node = rtol ? table_get(&lowering->read_data, (const void *)&rtol, sizeof(struct setting *)) : 0;
  if (node >= 0) return node; /* so that the stages share their kernels */
  double number = read_positive(lowering, rtol);
  if (number >= 1) setting_fail(rtol, "expected a number below 1, not %g", number);
  node = build_parameter(lowering->graph, number);
  table_put(&lowering->read_data, (const void *)&rtol, sizeof(struct setting *), node);
  return node;
}

static struct tangents new_tangents(const struct flow *flow) {
  return (struct tangents){flow->graph, {.arena = flow->lowering->arena}, .first = flow->first};
}

static void find_given_sides(struct flow *flow, struct value pinned) {
  struct graph *graph = flow->graph;
  flow->is_closed = true;
  for (int axis = 0; axis < graph->domain.dimensions; axis++) {
    struct tangents own = new_tangents(flow);
    struct node pin = *node_at(graph, unconfined(graph, pinned.components[axis].node));
    seed_tangent(&own, flow->arrays[flow->field->slot + axis], build_constant(graph, 1));
    for (int side = 0; side < 2 && !graph->domain.periodic[axis]; side++) {
      if (geometry_of(flow->lowering)->poles[axis][side]) continue;
      int data = pin.op == OP_PIN ? pin.args[1 + side] : 0;
      flow->is_given[axis][side] = data && !tangent_of(&own, data);
      flow->is_closed &= data && node_at(graph, data)->variation == LITERAL && node_at(graph, data)->value == 0;
    }
  }
}

/* Wider differences would reach across an obstacle. */
static struct flow new_flow(struct lowering *lowering, const struct symbol *field) {
  struct symbol *own = &lowering->symbols.at[field->index];
  const struct expression *at = first_expression(setting_require(field->setting, "location"));
  struct flow flow = {lowering,
                      lowering->graph,
                      field,
                      at,
                      .order = setting_find(field->setting, "solid") ? 2 : lowering->order,
                      .first = lowering->graph->nodes.count};
  flow.arrays = NEW(lowering->arena, int, lowering->pipeline->fields.count);
  flow.model = state_of_placeholders(lowering, flow.arrays);
  flow.divergence =
      face_divergence(lowering, field_layer(lowering, flow.model, own, LAYER_EXTENDED), flow.order, at).node;
  find_given_sides(&flow, field_layer(lowering, flow.model, own, LAYER_PINNED));
  return flow;
}

/* No gradient where the normal component is given, and 0 elsewhere. */
static struct scalar with_ghosts(const struct flow *flow, int pressure) {
  struct lowering *lowering = flow->lowering;
  struct text rules = text_new(lowering->arena);
  for (int axis = 0; axis < flow->graph->domain.dimensions; axis++)
    for (int side = 0; side < 2; side++)
      if (!geometry_of(lowering)->poles[axis][side])
        text_print(&rules, "%c_%s = \"%s(0)\"; ", axis_letter(axis), side ? "upper" : "lower",
                   flow->is_given[axis][side] ? "neumann" : "dirichlet");
  struct symbol *owner = NEW(lowering->arena, struct symbol, 1);
  *owner =
      (struct symbol){SYMBOL_TASK, format(lowering->arena, "pressure(%s)", flow->field->name),
                      settings_parse(lowering->arena, "", format(lowering->arena, "boundary = { %s};", rules.chars)),
                      .index = -1 - flow->field->index};
  struct scope scope = state_scope(lowering, flow->model);
  struct value value = scalar_value((struct scalar){pressure, .located = (1 << flow->graph->domain.dimensions) - 1});
  for (int layer = LAYER_PINNED + 1; layer <= LAYER_EXTENDED; layer++)
    value = add_layer(&scope, owner, owner, value, layer);
  return value.components[0];
}

static struct value gradient_of(const struct flow *flow, int pressure) {
  return face_gradient(flow->lowering, with_ghosts(flow, pressure), flow->order, flow->at);
}

static void take_gradient(const struct flow *flow, int *sums, int factor, int pressure) {
  struct value gradient = gradient_of(flow, pressure);
  for (int c = 0; c < gradient.count; c++) {
    int *sum = &sums[flow->field->slot + c],
        slope = confine(flow->lowering, flow->field, c, gradient.components[c].node, NULL);
    *sum = build_fma(flow->graph, build_negate(flow->graph, factor), slope, *sum);
  }
}

void subtract_gradient(struct lowering *lowering, const struct symbol *field, int *sums, int factor, int pressure) {
  struct flow flow = new_flow(lowering, field);
  take_gradient(&flow, sums, factor, pressure);
}

/* The potential whose gradient has the divergence `source`, which is on the model. That stands for `nodes` at `time`.
 */
static int solve_potential(const struct flow *flow, int source, const int *nodes, int time, int guess) {
  struct lowering *lowering = flow->lowering;
  struct graph *graph = flow->graph;
  struct equation equation = {.unknown = new_unknown(lowering), .guess = guess};
  struct value gradient = gradient_of(flow, equation.unknown);
  struct tangents along = new_tangents(flow);
  for (int c = 0; c < gradient.count; c++)
    seed_tangent(&along, flow->arrays[flow->field->slot + c], gradient.components[c].node);
  struct table actual = {.arena = lowering->arena};
  graph_replace(&actual, flow->model->time, time);
  for (int slot = 0; slot < lowering->pipeline->fields.count; slot++)
    graph_replace(&actual, flow->arrays[slot], nodes[slot]);
  int residual = build_subtract(graph, source, tangent_of(&along, flow->divergence));
  equation.residual = substitute(graph, residual, &actual, flow->first);
  solve_problem(lowering,
                &(struct problem){format(lowering->arena, "pressure(%s)", flow->field->name), flow->at, &equation, 1,
                                  .rtol = field_rtol(lowering, flow->field), .is_quiet = flow->is_closed});
  return equation.solution;
}

int project(struct lowering *lowering, const struct symbol *field, int *nodes, int time, int guess) {
  struct flow flow = new_flow(lowering, field);
  for (int slot = field->slot; slot < field->slot + field->value.count; slot++)
    nodes[slot] = build_array(flow.graph, without_ghosts(flow.graph, nodes[slot]));
  int potential = solve_potential(&flow, flow.divergence, nodes, time, guess);
  take_gradient(&flow, nodes, build_constant(flow.graph, 1), potential);
  return potential;
}

static void lower_whole_rate(struct lowering *lowering, struct state *state, const struct symbol *field, int *rates) {
  static const char *const parts[] = {"rate", "implicit"};
  int *terms = NEW(lowering->arena, int, lowering->pipeline->fields.count);
  for (int i = 0; i < COUNT_OF(parts); i++) {
    struct setting *part = setting_find(field->setting, parts[i]);
    if (part) lower_update(lowering, state, field, part, terms);
    for (int slot = field->slot; part && slot < field->slot + field->value.count; slot++)
      rates[slot] = build_accumulate(lowering->graph, rates[slot], 1, terms[slot]);
  }
}

/* The walls' data move with the time, and with any other fields that they use. */
static void seed_walls(const struct flow *flow, struct state *state, struct tangents *tangents) {
  struct lowering *lowering = flow->lowering;
  struct result divergence = {flow->divergence, .box = grid_box(&flow->graph->domain, 0)};
  struct arena *scratch = arena_child(lowering->arena);
  const struct box *demand = program_demand(scratch, &(struct program){flow->graph, .results = {&divergence, 1, 1}});
  int *rates = NEW(scratch, int, lowering->pipeline->fields.count);
  seed_tangent(tangents, flow->model->time, build_constant(flow->graph, 1));
  for (const struct symbol *other = lowering->symbols.at; other < lowering->symbols.at + lowering->symbols.count;
       other++)
    for (int slot = other->slot;
         other->kind == SYMBOL_FIELD && other != flow->field && slot < other->slot + other->value.count; slot++) {
      if (box_is_empty(&demand[flow->arrays[slot]])) continue;
      if (!rates[slot]) lower_whole_rate(lowering, state, other, rates);
      seed_tangent(tangents, flow->arrays[slot], rates[slot]);
    }
  arena_clear(scratch);
}

int project_change(struct lowering *lowering, const struct symbol *field, struct state *state, int *changes,
                   bool is_rate) {
  struct flow flow = new_flow(lowering, field);
  struct tangents along = new_tangents(&flow);
  for (int slot = field->slot; slot < field->slot + field->value.count; slot++) {
    changes[slot] = build_array(flow.graph, changes[slot] ? changes[slot] : build_constant(flow.graph, 0));
    seed_tangent(&along, flow.arrays[slot], changes[slot]);
  }
  if (is_rate) seed_walls(&flow, state, &along);
  flow.is_closed |= !is_rate;
  int source = tangent_of(&along, flow.divergence);
  int pressure = solve_potential(&flow, source, state_nodes(lowering, state), state->wall_times[field->index], 0);
  take_gradient(&flow, changes, build_constant(flow.graph, 1), pressure);
  return pressure;
}

int pressure_of(struct lowering *lowering, const struct symbol *field, struct state *state) {
  const void *key[] = {field, state};
  int pressure = table_get(&lowering->read_data, (const void *)key, sizeof key);
  if (pressure >= 0) return pressure;
  int *rates = NEW(lowering->arena, int, lowering->pipeline->fields.count);
  enter_definition(lowering, setting_require(field->setting, "solenoidal"), 0);
  lower_whole_rate(lowering, state, field, rates);
  pressure = project_change(lowering, field, state, rates, true);
  leave_definition(lowering);
  table_put(&lowering->read_data, (const void *)key, sizeof key, pressure);
  return pressure;
}

static bool is_value_of(const struct call *call, struct symbol *field) {
  struct value value = symbol_value(call->scope, field);
  bool is_same = value.count == call->args[0].count;
  for (int c = 0; c < value.count && is_same; c++)
    is_same = value.components[c].node == call->args[0].components[c].node;
  return is_same;
}

struct value lower_pressure(const struct call *call) {
  struct lowering *lowering = call->lowering;
  struct state *state = call->scope->state;
  if (state->initial && !state->after)
    expression_fail(call->at, "the pressure follows from the whole state, so no initial value can use it");
  for (struct symbol *field = lowering->symbols.at; field < lowering->symbols.at + lowering->symbols.count; field++) {
    if (field->kind != SYMBOL_FIELD || !is_solenoidal(field) || !is_value_of(call, field)) continue;
    struct flow flow = new_flow(lowering, field);
    return scalar_value(with_ghosts(&flow, pressure_of(lowering, field, state)));
  }
  expression_fail(call->at->args.at[0], "pressure takes a field that has solenoidal = true");
}
