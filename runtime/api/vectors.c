/* The fields that have a rate as one vector, for another library's integrator. */
#include "runtime/api/solver.h"
#include "runtime/stepping/derived.h"
#include "runtime/stepping/inputs.h"

static void expect_rates(stpipe_solver *solver) {
  expect_own_state(solver);
  require(&solver->context, solver->source.pipeline->timing.has_rate && solver->context.ranks.count == 1,
          "a vector of rates needs a field that has one, and a single rank");
}

/* Returns how many numbers it has moved. */
static int64_t move_numbers(stpipe_solver *solver, const struct variable *field, struct buffer *buffer, double *numbers,
                            bool outward) {
  stpipe_array array = scratch_array(solver, field);
  int64_t count = array.strides[2] * array.shape[2];
  float *floats = array.data;
  if (!array.single) array.data = numbers;
  for (int64_t i = 0; i < count && array.single && !outward; i++) floats[i] = (float)numbers[i];
  copy_array(solver, field, buffer, &array, outward);
  for (int64_t i = 0; i < count && array.single && outward; i++) numbers[i] = floats[i];
  arena_clear(&solver->context.scratch);
  return count;
}

struct evaluation {
  stpipe_solver *solver;
  double t, own_time;
  const double *y;
  double *dydt;
};

static void evaluate(void *context) {
  struct evaluation *evaluation = context;
  stpipe_solver *solver = evaluation->solver;
  const struct pipeline *pipeline = solver->source.pipeline;
  struct store *store = &solver->executor.store;
  double *y = (double *)evaluation->y, *dydt = evaluation->dydt;
  for (int slot = 0; slot < pipeline->fields.count; slot++)
    if (pipeline->rate_slots[slot])
      y += move_numbers(solver, &pipeline->fields.at[slot], store_own_slot(store, slot), y, false);
  solver->stepper.progress.now.t = evaluation->t;
  if (pipeline->vertices) run_helper(&solver->stepper, pipeline->vertices);
  run_helper(&solver->stepper, pipeline->rates);
  for (int slot = 0; slot < pipeline->fields.count; slot++)
    if (pipeline->rate_slots[slot])
      dydt += move_numbers(solver, &pipeline->fields.at[slot], store->slots[pipeline->rate_slots[slot]], dydt, true);
}

static void return_to_run(void *context) {
  const struct evaluation *evaluation = context;
  struct stepper *stepper = &evaluation->solver->stepper;
  for (int slot = 0; slot < stepper->pipeline->fields.count; slot++)
    if (stepper->pipeline->rate_slots[slot]) store_assign(stepper->store, stepper->pipeline->rate_slots[slot], NULL);
  return_to_state(stepper->before);
  release_state(stepper->before);
  stepper->progress.now.t = evaluation->own_time;
}

static void compute_rates(stpipe_solver *solver, const void *argument) {
  struct evaluation evaluation = *(const struct evaluation *)argument;
  expect_rates(solver);
  require(&solver->context, evaluation.y && evaluation.dydt && isfinite(evaluation.t),
          "rates need two vectors and a finite time");
  expect_records(&solver->stepper, evaluation.t, evaluation.t);
  refresh_derived(&solver->stepper);
  evaluation.own_time = solver->stepper.progress.now.t;
  hold_state(solver->stepper.before);
  attempt_or_undo(&solver->context.error, evaluate, return_to_run, &evaluation);
  return_to_run(&evaluation);
}

stpipe_status stpipe_compute_rates(stpipe_solver *solver, double t, const double *y, double *dydt) {
  return guarded(solver, compute_rates, &(struct evaluation){solver, t, .y = y, dydt});
}

struct reach_request {
  const char *field;
  int axis;
  int64_t (*reach)[2];
};

static struct result rate_of(stpipe_solver *solver, const struct variable *field) {
  const struct pipeline *pipeline = solver->source.pipeline;
  for (int i = 0; i < pipeline->rates->results.count; i++)
    if (pipeline->rates->results.at[i].slot == pipeline->rate_slots[field->slot]) return pipeline->rates->results.at[i];
  fail(&solver->context.error, FAULT_INPUT, "'%s' has no rate", field->name);
}

/* Along a periodic axis all of an array counts as needed, so the graph is asked as if it had none. */
static void find_reach(stpipe_solver *solver, const void *argument) {
  const struct reach_request *request = argument;
  const struct variable *field = find_field(solver, request->field);
  const struct pipeline *pipeline = solver->source.pipeline;
  int axis = request->axis;
  require(&solver->context, axis >= 0 && axis < AXES && request->reach, "a reach needs an axis, and a place for it");
  require(&solver->context, !pipeline->graph->domain.mesh,
          "the cells of a mesh lie along no axis, so rates have no reach there");
  struct graph graph = *pipeline->graph;
  graph.domain.periodic[axis] = false;
  struct result rate = rate_of(solver, field);
  struct box box = slot_box(pipeline->graph, field->slot, field->location);
  int64_t(*reach)[2] = request->reach;
  for (int64_t i = 0; i <= box.hi[axis]; i++, reach += pipeline->fields.count) {
    rate.box.lo[axis] = rate.box.hi[axis] = i;
    const struct box *demand =
        program_demand(&solver->context.scratch, &(struct program){&graph, .results = {&rate, 1, 1}});
    for (int slot = 0; slot < pipeline->fields.count; slot++) reach[slot][0] = reach[slot][1] = 0;
    for (int id = 1; id < graph.nodes.count; id++) {
      const struct node *node = node_at(&graph, id);
      if (node->op != OP_FIELD || node->slot >= pipeline->fields.count || box_is_empty(&demand[id])) continue;
      reach[node->slot][0] = demand[id].lo[axis];
      reach[node->slot][1] = demand[id].hi[axis] + 1;
    }
    arena_clear(&solver->context.scratch);
  }
}

stpipe_status stpipe_rate_reach(stpipe_solver *solver, const char *field, int axis, int64_t (*reach)[2]) {
  return guarded(solver, find_reach, &(struct reach_request){field, axis, reach});
}
