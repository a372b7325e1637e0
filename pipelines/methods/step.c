/* One step as a program: the method integrates every rate, noise is added, and then every `next` is evaluated on the
 * result. */
#include "pipelines/graph/packing.h"
#include "pipelines/lower/boundary.h"
#include "pipelines/lower/extent.h"
#include "pipelines/methods/methods.h"
#include "pipelines/operators/operators.h"

/* Arrays of nodes have an entry for each slot. */
struct stepper {
  struct lowering *lowering;
  struct graph *graph;
  const struct method *method;
  int slots, dt;
  const int *start, *first_rates;
  int *errors;
};

static int *rates_as_written(struct lowering *lowering, struct state *state) {
  int *nodes = NEW(lowering->arena, int, lowering->pipeline->fields.count);
  for (int i = 0; i < lowering->symbols.count; i++) {
    const struct symbol *field = &lowering->symbols.at[i];
    struct setting *rate = field->kind == SYMBOL_FIELD ? setting_find(field->setting, "rate") : NULL;
    if (rate) lower_update(lowering, state, field, rate, nodes);
  }
  return nodes;
}

/* The host's function gives the rate of the first field. */
int *state_rates(struct lowering *lowering, struct state *state) {
  struct graph *graph = lowering->graph;
  int *rates = rates_as_written(lowering, state);
  if (graph->host.rates)
    rates[0] = graph_intern(graph, (struct node){.op = OP_CALL,
                                                 .args = {state_nodes(lowering, state)[0], state->time},
                                                 .hi = graph->host.distance});
  return rates;
}

static int *held_rates(struct lowering *lowering, struct state *state) {
  return hold_switches(lowering, state_rates(lowering, state), state->time);
}

struct state *stage_state(struct lowering *lowering, const int *nodes, int time, const char *label) {
  struct state *state = state_new(lowering, time, label);
  state_fill(lowering, state, nodes, false);
  return state;
}

static struct state *at_stage(const struct stepper *stepper, const int *nodes, int stage) {
  struct graph *graph = stepper->graph;
  double c = stepper->method->c[stage];
  int time =
      c == 1 ? build_clock(graph, CLOCK_T_NEXT) : build_accumulate(graph, build_clock(graph, CLOCK_T), c, stepper->dt);
  return stage_state(stepper->lowering, nodes, time, format(graph->arena, " at stage %d", stage + 1));
}

static int *copy_nodes(const struct stepper *stepper, const int *nodes) {
  return nodes ? arena_copy(stepper->graph->arena, nodes, stepper->slots * sizeof(int))
               : NEW(stepper->graph->arena, int, stepper->slots);
}

/* sums += weight terms, for the integrated slots. With `timed`, the weight is times dt. */
static void add_terms(const struct stepper *stepper, int *sums, double weight, bool timed, const int *terms) {
  struct graph *graph = stepper->graph;
  if (weight == 0) return;
  int factor = timed ? build_times(graph, weight, stepper->dt) : build_constant(graph, weight);
  for (int slot = 0; slot < stepper->slots; slot++) {
    if (!stepper->first_rates[slot]) continue;
    const char *field = stepper->lowering->pipeline->fields.at[slot].name;
    int term = terms[slot], core = node_at(graph, term)->op == OP_SCALE ? node_at(graph, term)->args[1] : term;
    if (!node_at(graph, core)->name && node_at(graph, core)->variation == VARYING)
      name_node(graph, core, format(graph->arena, timed ? "a rate of %s" : "an increment of %s", field), false);
    if (sums[slot] && !node_at(graph, sums[slot])->name)
      name_node(graph, sums[slot], format(graph->arena, "a partial sum for %s", field), false);
    sums[slot] = sums[slot] ? build_fma(graph, factor, term, sums[slot]) : build_multiply(graph, factor, term);
  }
}

static int *integrate_tableau(struct stepper *stepper) {
  const struct method *method = stepper->method;
  const int **rates = NEW(stepper->graph->arena, const int *, method->stages);
  int *result = copy_nodes(stepper, stepper->start);
  for (int i = 0; i < method->stages; i++) {
    int *stage = copy_nodes(stepper, stepper->start);
    for (int j = 0; j < i; j++) add_terms(stepper, stage, method->a[i * method->stages + j], true, rates[j]);
    rates[i] = i ? held_rates(stepper->lowering, at_stage(stepper, stage, i)) : stepper->first_rates;
    add_terms(stepper, result, method->b[i], true, rates[i]);
    if (method->b_embedded) add_terms(stepper, stepper->errors, method->b[i] - method->b_embedded[i], true, rates[i]);
  }
  return result;
}

static int *integrate_registers(struct stepper *stepper) {
  const struct method *method = stepper->method;
  int *result = copy_nodes(stepper, stepper->start), *increment = NULL;
  for (int i = 0; i < method->stages; i++) {
    const int *rates = stepper->first_rates;
    int *next_increment = copy_nodes(stepper, NULL);
    if (i) {
      struct state *state = at_stage(stepper, result, i);
      rates = state_rates(stepper->lowering, state);
      result = state_nodes(stepper->lowering, state);
      add_terms(stepper, next_increment, method->keep[i], false, increment);
    }
    add_terms(stepper, next_increment, 1, true, rates);
    increment = next_increment;
    add_terms(stepper, result, method->advance[i], false, increment);
  }
  return result;
}

static int *integrate_stabilised(struct stepper *stepper) {
  const struct method *method = stepper->method;
  const int *earlier = stepper->start, *previous = stepper->start, *rates = stepper->first_rates;
  for (int j = 1;; j++) {
    struct recurrence weights = method->recurrence[j];
    int *stage = copy_nodes(stepper, NULL);
    for (int slot = 0; slot < stepper->slots; slot++)
      stage[slot] = stepper->first_rates[slot] ? 0 : stepper->start[slot];
    add_terms(stepper, stage, 1 - weights.previous - weights.earlier, false, stepper->start);
    add_terms(stepper, stage, weights.first_rate, true, stepper->first_rates);
    add_terms(stepper, stage, weights.earlier, false, earlier);
    add_terms(stepper, stage, weights.previous, false, previous);
    add_terms(stepper, stage, weights.rate, true, rates);
    if (j == method->stages) return stage;
    struct state *state = at_stage(stepper, stage, j);
    rates = state_rates(stepper->lowering, state);
    earlier = previous;
    previous = state_nodes(stepper->lowering, state);
  }
}

/* Ito's increment, g sqrt(dt) N, with g from the step's start. Both parts of a complex field have the same N. */
static const int *with_noise(const struct stepper *stepper, struct state *start, const int *sums) {
  struct lowering *lowering = stepper->lowering;
  struct graph *graph = stepper->graph;
  int *noisy = copy_nodes(stepper, sums), *sizes = copy_nodes(stepper, NULL);
  for (int i = 0; i < lowering->symbols.count; i++) {
    const struct symbol *field = &lowering->symbols.at[i];
    struct setting *noise = field->kind == SYMBOL_FIELD ? setting_find(field->setting, "noise") : NULL;
    if (!noise) continue;
    if (lowering->pipeline->timing.adaptive)
      setting_fail(noise, "error control cannot follow noise; leave out `rtol` and `atol`, and give `dt`");
    lower_update(lowering, start, field, noise, sizes);
    struct stream stream = {noise, &(int){0}, lacking_axes(lowering, field), true};
    for (int slot = field->slot; slot < field->slot + field->value.count; slot++) {
      int increment = build_multiply(graph, build_op(graph, OP_SQRT, stepper->dt, 0, 0), draw_normal(lowering, stream));
      noisy[slot] = build_fma(graph, sizes[slot], increment, sums[slot]);
    }
  }
  return noisy;
}

/* What `next` sees: integrated fields with the boundary data of the step's end, and all else as at its start. */
static struct state *state_before_next(const struct stepper *stepper, const int *integrated) {
  struct lowering *lowering = stepper->lowering;
  struct state *state = state_new(lowering, build_clock(stepper->graph, CLOCK_T), "");
  int *nodes = copy_nodes(stepper, stepper->start);
  for (int i = 0; i < lowering->symbols.count; i++) {
    const struct symbol *field = &lowering->symbols.at[i];
    if (field->kind != SYMBOL_FIELD || !(stepper->first_rates[field->slot] || is_integrated(field))) continue;
    state->wall_times[i] = build_clock(stepper->graph, CLOCK_T_NEXT);
    for (int c = 0; c < field->value.count; c++) nodes[field->slot + c] = integrated[field->slot + c];
  }
  state_fill(lowering, state, nodes, true);
  return state;
}

/* Sets the Dirichlet vertices of the step's end. */
static int *pin_at_end(const struct stepper *stepper, const int *nodes) {
  int *arrays = copy_nodes(stepper, nodes);
  for (int slot = 0; slot < stepper->slots; slot++)
    arrays[slot] = build_array(stepper->graph, without_ghosts(stepper->graph, arrays[slot]));
  int time = build_clock(stepper->graph, CLOCK_T_NEXT);
  return state_nodes(stepper->lowering, stage_state(stepper->lowering, arrays, time, " after the step"));
}

static int *integrate(struct stepper *stepper) {
  if (method_is_stabilised(stepper->method->form)) return integrate_stabilised(stepper);
  return stepper->method->form == FORM_TWO_REGISTERS ? integrate_registers(stepper) : integrate_tableau(stepper);
}

/* It is compiled only if a host program asks for it, and so is not among the pipeline's programs. */
static void lower_rates(const struct stepper *stepper, const int *pinned) {
  struct lowering *lowering = stepper->lowering;
  struct pipeline *pipeline = lowering->pipeline;
  struct program *rates = program_new(lowering, "rates");
  pipeline->rate_slots = NEW(lowering->arena, int, stepper->slots);
  for (int slot = 0; slot < stepper->slots; slot++) {
    if (!stepper->first_rates[slot]) continue;
    pipeline->rate_slots[slot] = pipeline->slots++;
    pack_slot(stepper->graph, pipeline->rate_slots[slot], slot_packing(stepper->graph, slot));
    program_add_result(lowering, rates, zero_at_pins(stepper->graph, pinned[slot], stepper->first_rates[slot]),
                       pipeline->rate_slots[slot], pipeline->fields.at[slot].location);
  }
  pipeline->rates = program_finish(lowering, rates);
  pipeline->programs.count--;
}

/* The stored Dirichlet vertices are those of the last step's end, so any that depend on a switch are set again. */
static struct state *state_at_start(struct lowering *lowering) {
  struct state *stored = stored_state(lowering);
  if (!lowering->pipeline->timing.adaptive) return stored;
  int slots = lowering->pipeline->fields.count, *nodes = state_nodes(lowering, stored);
  const int *pinned = state_nodes(lowering, stage_state(lowering, nodes, stored->time, " at the step's start")),
            *held = hold_switches(lowering, arena_copy(lowering->arena, pinned, slots * sizeof(int)), stored->time);
  for (int slot = 0; slot < slots; slot++)
    if (held[slot] != pinned[slot]) nodes[slot] = held[slot];
  state_fill(lowering, stored, nodes, true);
  return stored;
}

void lower_step(struct lowering *lowering, const struct method *method, struct tolerance tolerance) {
  struct pipeline *pipeline = lowering->pipeline;
  struct state *stored = state_at_start(lowering);
  struct stepper stepper = {lowering, lowering->graph, method, .slots = pipeline->fields.count,
                            .dt = build_clock(lowering->graph, CLOCK_DT)};
  stepper.start = state_nodes(lowering, stored);
  stepper.first_rates = held_rates(lowering, stored);
  stepper.errors = copy_nodes(&stepper, NULL);
  const int *sums = pipeline->timing.has_rate ? with_noise(&stepper, stored, integrate(&stepper)) : stepper.start;
  const int *integrated = pin_at_end(&stepper, sums);
  const int *results = pin_at_end(&stepper, state_nexts(lowering, state_before_next(&stepper, integrated), sums));

  struct program *step = program_new(lowering, "step");
  for (int slot = 0; slot < stepper.slots; slot++)
    program_add_result(lowering, step, results[slot], slot, pipeline->fields.at[slot].location);
  if (tolerance.relative)
    APPEND(lowering->arena, step->scalars, error_norm(lowering, stepper.errors, stepper.start, integrated, tolerance));
  pipeline->step = program_finish(lowering, step);
  if (tolerance.relative) lower_reuse(lowering, stepper.first_rates, results);
  lower_rates(&stepper, integrated);
}
