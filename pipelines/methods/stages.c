/* What the stages of every method are made of: states, their rates, and weighted sums of those. */
#include "pipelines/methods/stepper.h"

int *lower_by_slot(struct lowering *lowering, struct state *state, const char *name) {
  int *nodes = NEW(lowering->arena, int, lowering->pipeline->fields.count);
  for (int i = 0; i < lowering->symbols.count; i++) {
    const struct symbol *field = &lowering->symbols.at[i];
    struct setting *setting = field->kind == SYMBOL_FIELD ? setting_find(field->setting, name) : NULL;
    if (setting) lower_update(lowering, state, field, setting, nodes);
  }
  return nodes;
}

int *held_terms(struct lowering *lowering, struct state *state, const char *name) {
  return hold_switches(lowering, lower_by_slot(lowering, state, name), state->time);
}

/* The host's function gives the rate of the first field. */
int *state_rates(struct lowering *lowering, struct state *state) {
  struct graph *graph = lowering->graph;
  int *rates = lower_by_slot(lowering, state, "rate");
  if (graph->host.rates)
    rates[0] = graph_intern(graph, (struct node){.op = OP_CALL,
                                                 .args = {state_nodes(lowering, state)[0], state->time},
                                                 .hi = graph->host.distance});
  const int *implicit = lower_by_slot(lowering, state, "implicit");
  for (int slot = 0; slot < lowering->pipeline->fields.count; slot++)
    if (implicit[slot]) rates[slot] = build_accumulate(graph, rates[slot], 1, implicit[slot]);
  return rates;
}

int *held_rates(struct lowering *lowering, struct state *state) {
  return hold_switches(lowering, state_rates(lowering, state), state->time);
}

struct state *stage_state(struct lowering *lowering, const int *nodes, int time, const char *label) {
  struct state *state = state_new(lowering, time, label);
  state_fill(lowering, state, nodes, false);
  return state;
}

int stage_time(const struct stepper *stepper, int stage) {
  struct graph *graph = stepper->graph;
  double c = stepper->method->c[stage];
  return c == 1 ? build_clock(graph, CLOCK_T_NEXT)
                : build_accumulate(graph, build_clock(graph, CLOCK_T), c, stepper->dt);
}

struct state *at_stage(const struct stepper *stepper, const int *nodes, int stage) {
  return stage_state(stepper->lowering, nodes, stage_time(stepper, stage),
                     format(stepper->graph->arena, " at stage %d", stage + 1));
}

int *copy_nodes(const struct stepper *stepper, const int *nodes) {
  return nodes ? arena_copy(stepper->graph->arena, nodes, stepper->slots * sizeof(int))
               : NEW(stepper->graph->arena, int, stepper->slots);
}

void add_terms(const struct stepper *stepper, int *sums, double weight, bool timed, const int *terms) {
  struct graph *graph = stepper->graph;
  if (weight == 0) return;
  int factor = timed ? build_times(graph, weight, stepper->dt) : build_constant(graph, weight);
  for (int slot = 0; slot < stepper->slots; slot++) {
    if (!stepper->first_rates[slot] || !terms[slot]) continue;
    const char *field = stepper->lowering->pipeline->fields.at[slot].name;
    int term = terms[slot], core = node_at(graph, term)->op == OP_SCALE ? node_at(graph, term)->args[1] : term;
    if (!node_at(graph, core)->name && node_at(graph, core)->variation == VARYING)
      name_node(graph, core, format(graph->arena, timed ? "a rate of %s" : "an increment of %s", field), false);
    if (sums[slot] && !node_at(graph, sums[slot])->name)
      name_node(graph, sums[slot], format(graph->arena, "a partial sum for %s", field), false);
    sums[slot] = sums[slot] ? build_fma(graph, factor, term, sums[slot]) : build_multiply(graph, factor, term);
  }
}
