/* Additive Runge-Kutta methods. A stage's implicit term is not evaluated on its solution, which would magnify the
 * solver's error by the stiffness: it is what the solve added to the stage's known part. */
#include "pipelines/methods/newton.h"

struct history {
  const int **rates, **increments; /* by stage; an increment is dt times the diagonal times the implicit term */
  const int *first_terms;          /* implicit, at the step's start, where the method uses them */
};

/* Adds the terms of the first `count` stages, with a row of weights of each kind. */
static void add_stages(const struct stepper *stepper, const struct history *history, int *sums, const double *explicit,
                       const double *implicit, int count) {
  const struct method *method = stepper->method;
  for (int j = 0; j < count; j++) {
    add_terms(stepper, sums, explicit[j], true, history->rates[j]);
    if (!j) add_terms(stepper, sums, implicit[j], true, history->first_terms);
    else add_terms(stepper, sums, implicit[j] / method->a_implicit[j * method->stages + j], false, history->increments[j]);
  }
}

static int *solve_stage(const struct implicit_stage *stage) {
  int *values = copy_nodes(stage->stepper, stage->known);
  for (int i = 0; i < stage->coupling->blocks.count; i++)
    if (stage->coupling->blocks.at[i].has_shifts)
      setting_fail(setting_require(stage->coupling->fields[stage->coupling->blocks.at[i].slots.at[0]]->setting, "implicit"),
                   "an implicit part cannot shift its field");
  solve_at_points(stage, values);
  return values;
}

static const int *increments_of(const struct implicit_stage *stage, const int *values) {
  int *increments = copy_nodes(stage->stepper, NULL);
  for (int slot = 0; slot < stage->stepper->slots; slot++)
    if (stage->coupling->fields[slot])
      increments[slot] = build_subtract(stage->stepper->graph, values[slot], stage->known[slot]);
  return increments;
}

static void estimate_errors(const struct stepper *stepper, const struct history *history) {
  const struct method *method = stepper->method;
  double *weights = NEW(stepper->graph->arena, double, method->stages);
  for (int j = 0; j < method->stages; j++) weights[j] = method->b[j] - method->b_embedded[j];
  add_stages(stepper, history, stepper->errors, weights, weights, method->stages);
}

int *integrate_imex(struct stepper *stepper) {
  struct lowering *lowering = stepper->lowering;
  const struct method *method = stepper->method;
  int stages = method->stages, last = stages - 1, *values = copy_nodes(stepper, stepper->start);
  struct coupling coupling = find_coupling(stepper);
  struct history history = {NEW(lowering->arena, const int *, stages), NEW(lowering->arena, const int *, stages),
                            held_terms(lowering, stepper->stored, "implicit")};
  history.rates[0] = held_terms(lowering, stepper->stored, "rate");
  for (int i = 1; i < stages; i++) {
    const double *explicit = &method->a[(size_t)i * stages], *implicit = &method->a_implicit[(size_t)i * stages];
    int *known = copy_nodes(stepper, stepper->start);
    add_stages(stepper, &history, known, explicit, implicit, i);
    struct implicit_stage stage = {stepper, &coupling, i, build_times(stepper->graph, implicit[i], stepper->dt), known, values};
    values = solve_stage(&stage);
    history.increments[i] = increments_of(&stage, values);
    if (i < last || method->b[last] != 0) history.rates[i] = held_terms(lowering, at_stage(stepper, values, i), "rate");
  }
  if (stepper->tolerance.relative) estimate_errors(stepper, &history);
  /* The last stage has all of the implicit terms. */
  for (int j = 0; j < stages; j++)
    add_terms(stepper, values, method->b[j] - method->a[last * stages + j], true, history.rates[j]);
  return values;
}
