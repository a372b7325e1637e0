/* Additive Runge-Kutta methods. A stage's implicit term is not evaluated on its solution, which would magnify the
 * solver's error by the stiffness: it is what the solve added to the stage's known part. */
#include "pipelines/methods/coupling.h"

struct history {
  const int **rates, **increments; /* by stage; an increment is dt times the diagonal times the implicit term */
  int *first_terms;                /* implicit, at the step's start, where the method uses them */
};

/* Adds the terms of the first `count` stages, with a row of weights of each kind. */
static void add_stages(const struct stepper *stepper, const struct history *history, int *sums, const double *explicit,
                       const double *implicit, int count) {
  const struct method *method = stepper->method;
  for (int j = 0; j < count; j++) {
    add_terms(stepper, sums, explicit[j], true, history->rates[j]);
    if (!j) add_terms(stepper, sums, implicit[j], true, history->first_terms);
    else
      add_terms(stepper, sums, implicit[j] / method->a_implicit[j * method->stages + j], false, history->increments[j]);
  }
}

/* A field is projected as soon as it is known: first those with no implicit part, then those with shifts. */
static void project_solved(const struct implicit_stage *stage, int *values, bool with_shifts) {
  const struct stepper *stepper = stage->stepper;
  const struct lowering *lowering = stepper->lowering;
  for (const struct symbol *field = lowering->symbols.at; field < lowering->symbols.at + lowering->symbols.count;
       field++)
    if (field->lagged_pressure && stage->coupling->has_shifts[field->slot] == with_shifts)
      correct_pressure(stepper, field, values, stage_time(stepper, stage->number), stage->length);
}

/* The pressure's gradient counts as an implicit term. The solves see the latest one, which the projections correct. */
static int *solve_stage(struct implicit_stage stage) {
  const struct stepper *stepper = stage.stepper;
  const struct lowering *lowering = stepper->lowering;
  int *known = copy_nodes(stepper, stage.known);
  for (int slot = 0; slot < stepper->slots; slot++)
    if (!stepper->first_rates[slot]) known[slot] = stage.guess[slot];
  subtract_pressures(stepper, known, stage.length, known);
  for (const struct symbol *field = lowering->symbols.at; field < lowering->symbols.at + lowering->symbols.count;
       field++)
    if (is_solenoidal(field) && is_integrated(field) && !field->lagged_pressure)
      project_field(stepper, field, known, stage_time(stepper, stage.number), stepper->method->c[stage.number]);
  stage.known = known;
  int *values = copy_nodes(stepper, known);
  solve_over_grid(&stage, values);
  project_solved(&stage, values, true);
  solve_at_points(&stage, values);
  project_solved(&stage, values, false);
  return values;
}

static const int *increments_of(const struct implicit_stage *stage, const int *values) {
  int *increments = copy_nodes(stage->stepper, NULL);
  for (int slot = 0; slot < stage->stepper->slots; slot++)
    if (stage->coupling->fields[slot])
      increments[slot] = build_subtract(stage->stepper->graph, values[slot], stage->known[slot]);
  return increments;
}

static bool has_any(const struct stepper *stepper, const int *nodes) {
  for (int slot = 0; slot < stepper->slots; slot++)
    if (nodes[slot]) return true;
  return false;
}

/* The explicit terms that follow the last stage push a stiff field off its balance. The embedded weights would notice
 * that only in the next step, which shortening cannot then mend. Solving the last stage again with those terms shows
 * the push, which is of the estimate's own order. A quarter of it is about as large where nothing is stiff. */
static void add_stiff_error(struct implicit_stage last, const int *increments, const int *result) {
  const struct stepper *stepper = last.stepper;
  int *known = copy_nodes(stepper, result);
  add_terms(stepper, known, -1, false, increments);
  subtract_pressures(stepper, known, last.length, known);
  last.known = known;
  int *values = copy_nodes(stepper, known);
  solve_over_grid(&last, values);
  solve_at_points(&last, values);
  last.known = result;
  add_terms(stepper, stepper->errors, 0.25, false, increments_of(&last, values));
}

static void estimate_errors(const struct implicit_stage *last, const struct history *history, const int *result) {
  const struct stepper *stepper = last->stepper;
  const struct method *method = stepper->method;
  double *weights = NEW(stepper->graph->arena, double, method->stages);
  for (int j = 0; j < method->stages; j++) weights[j] = method->b[j] - method->b_embedded[j];
  add_stages(stepper, history, stepper->errors, weights, weights, method->stages);
  if (has_any(stepper, history->rates[0])) add_stiff_error(*last, history->increments[last->number], result);
  project_changes(stepper->lowering, stepper->stored, stepper->errors, false);
}

int *integrate_imex(struct stepper *stepper) {
  struct lowering *lowering = stepper->lowering;
  const struct method *method = stepper->method;
  int stages = method->stages, last = stages - 1;
  struct coupling coupling = find_coupling(stepper);
  struct history history = {NEW(lowering->arena, const int *, stages), NEW(lowering->arena, const int *, stages),
                            held_terms(lowering, stepper->stored, "implicit")};
  subtract_pressures(stepper, history.first_terms, build_constant(stepper->graph, 1), stepper->start);
  history.rates[0] = held_terms(lowering, stepper->stored, "rate");
  struct implicit_stage stage = {stepper, &coupling, .guess = stepper->start};
  for (int i = 1; i < stages; i++) {
    const double *explicit = &method->a[(size_t)i * stages], *implicit = &method->a_implicit[(size_t)i * stages];
    int *known = copy_nodes(stepper, stepper->start);
    add_stages(stepper, &history, known, explicit, implicit, i);
    stage.number = i;
    stage.length = build_times(stepper->graph, implicit[i], stepper->dt);
    stage.known = known;
    const int *values = stage.guess = solve_stage(stage);
    history.increments[i] = increments_of(&stage, values);
    if (i < last || method->b[last] != 0) history.rates[i] = held_terms(lowering, at_stage(stepper, values, i), "rate");
  }
  /* The last stage has all of the implicit terms. */
  int *result = copy_nodes(stepper, stage.guess);
  for (int j = 0; j < stages; j++)
    add_terms(stepper, result, method->b[j] - method->a[last * stages + j], true, history.rates[j]);
  if (stepper->tolerance.relative) estimate_errors(&stage, &history, result);
  return result;
}
