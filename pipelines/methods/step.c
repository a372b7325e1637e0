/* One step as a program: the method integrates every rate, noise is added, and then every `next` is evaluated on the
 * result. */
#include "pipelines/graph/packing.h"
#include "pipelines/lower/boundary.h"
#include "pipelines/lower/extent.h"
#include "pipelines/methods/stepper.h"
#include "pipelines/operators/operators.h"

static struct state *projected_stage(const struct stepper *stepper, int *nodes, int stage, double share) {
  project_fields(stepper, nodes, stage_time(stepper, stage), share, NULL);
  return at_stage(stepper, nodes, stage);
}

static int *integrate_tableau(struct stepper *stepper) {
  const struct method *method = stepper->method;
  const int **rates = NEW(stepper->graph->arena, const int *, method->stages);
  int *result = copy_nodes(stepper, stepper->start);
  for (int i = 0; i < method->stages; i++) {
    int *stage = copy_nodes(stepper, stepper->start);
    for (int j = 0; j < i; j++) add_terms(stepper, stage, method->a[i * method->stages + j], true, rates[j]);
    rates[i] =
        i ? held_rates(stepper->lowering, projected_stage(stepper, stage, i, method->c[i])) : stepper->first_rates;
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
      struct state *state = projected_stage(stepper, result, i, method->c[i] - method->c[i - 1]);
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

/* Ito's increment, g sqrt(dt) N, with g from the step's start. Both parts of a complex field have the same N. */
static int *with_noise(const struct stepper *stepper, struct state *start, const int *sums) {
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
  if (stepper->method->a_implicit) return integrate_imex(stepper);
  return stepper->method->form == FORM_TWO_REGISTERS ? integrate_registers(stepper) : integrate_tableau(stepper);
}

/* The part of the step's pressure that its last projection has yet to take. */
static double last_share(const struct method *method) {
  if (method->a_implicit || method_is_stabilised(method->form)) return 0;
  return method->form == FORM_TWO_REGISTERS ? 1 - method->c[method->stages - 1] : 1;
}

/* It is compiled only if a host program asks for it, and so is not among the pipeline's programs. */
static void lower_rates(const struct stepper *stepper, const int *pinned) {
  struct lowering *lowering = stepper->lowering;
  struct pipeline *pipeline = lowering->pipeline;
  struct program *rates = program_new(lowering, "rates");
  int *nodes = copy_nodes(stepper, stepper->first_rates);
  project_changes(lowering, stepper->stored, nodes, true);
  pipeline->rate_slots = NEW(lowering->arena, int, stepper->slots);
  for (int slot = 0; slot < stepper->slots; slot++) {
    if (!stepper->first_rates[slot]) continue;
    pipeline->rate_slots[slot] = pipeline->slots++;
    pack_slot(stepper->graph, pipeline->rate_slots[slot], slot_packing(stepper->graph, slot));
    program_add_result(lowering, rates, zero_at_pins(stepper->graph, pinned[slot], nodes[slot]),
                       pipeline->rate_slots[slot], pipeline->fields.at[slot].location);
  }
  pipeline->rates = program_finish(lowering, rates);
  pipeline->programs.count--;
}

/* A Newton iteration that has failed counts as a gross error. */
static int step_error(const struct stepper *stepper, const int *integrated) {
  struct graph *graph = stepper->graph;
  int norm = error_norm(stepper->lowering, stepper->errors, stepper->start, integrated, stepper->tolerance);
  if (!stepper->misfit) return norm;
  return build_op(graph, OP_SELECT, build_with_number(graph, OP_AT_MOST, stepper->misfit, 1), norm,
                  build_with_number(graph, OP_MAX, norm, 30));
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
  struct stepper stepper = {lowering,
                            lowering->graph,
                            method,
                            tolerance,
                            stored,
                            .slots = pipeline->fields.count,
                            .dt = build_clock(lowering->graph, CLOCK_DT)};
  stepper.start = state_nodes(lowering, stored);
  stepper.first_rates = held_rates(lowering, stored);
  stepper.errors = copy_nodes(&stepper, NULL);
  stepper.projections = NEW(lowering->arena, struct projection *, stepper.slots);
  int end = build_clock(lowering->graph, CLOCK_T_NEXT);
  int *sums = with_noise(&stepper, stored, pipeline->timing.has_rate ? integrate(&stepper) : stepper.start);
  project_fields(&stepper, sums, end, last_share(method), NULL);
  const int *integrated = pin_at_end(&stepper, sums);
  int *nexts = state_nexts(lowering, state_before_next(&stepper, integrated), sums);
  project_fields(&stepper, nexts, end, 0, "next");
  const int *results = pin_at_end(&stepper, nexts);

  struct program *step = program_new(lowering, "step");
  for (int slot = 0; slot < stepper.slots; slot++)
    program_add_result(lowering, step, results[slot], slot, pipeline->fields.at[slot].location);
  if (tolerance.relative) APPEND(lowering->arena, step->scalars, step_error(&stepper, integrated));
  pipeline->step = program_finish(lowering, step);
  if (tolerance.relative) lower_reuse(lowering, stepper.first_rates, results);
  lower_rates(&stepper, integrated);
}
