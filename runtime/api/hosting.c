/* Steps and rates for a host program's own time loop, on its own arrays. */
#include "runtime/api/solver.h"
#include "runtime/stepping/derived.h"
#include "runtime/stepping/inputs.h"

#include <string.h>

static struct bound *find_bound(const stpipe_solver *solver, const char *field, stpipe_role role) {
  for (int i = 0; i < solver->bindings.count; i++)
    if (!strcmp(solver->bindings.at[i].field, field) && solver->bindings.at[i].roles[role].array.data)
      return &solver->bindings.at[i].roles[role];
  return NULL;
}

/* Whether kernels could work on an array where it lies, given its strides. A GPU moves 16 bytes at a time. */
static bool is_within_reach(const stpipe_solver *solver, const stpipe_array *array) {
  const struct store *store = &solver->executor.store;
  int64_t size = grid_element_size(store->domain), step = solver->executor.device.machine.gpu ? WIDEST_LOAD : size;
  bool fits = solver->executor.device.backend->toolchain && part_count(store->placements) == 1 &&
              array->strides[0] == 1 && (uintptr_t)array->data % step == 0 && array->shape[0] * size % step == 0 &&
              (array->memory == STPIPE_DEVICE_MEMORY) == (solver->executor.device.backend->worker >= WORKER_CUDA);
  for (int axis = 0; axis < AXES; axis++)
    fits &= store->placements->stored.lo[axis] == 0 &&
            array->shape[axis] == box_size(&store->placements->stored, axis) &&
            (!axis || (array->strides[axis] * size % step == 0 &&
                       array->strides[axis] >= array->strides[axis - 1] * array->shape[axis - 1]));
  return fits && array->strides[2] % array->strides[1] == 0 && solver->context.ranks.count == 1;
}

void adopt_host_layout(stpipe_solver *solver) {
  for (int i = 0; i < solver->bindings.count * (STPIPE_RATE + 1); i++) {
    const struct binding *binding = &solver->bindings.at[i / (STPIPE_RATE + 1)];
    const stpipe_array *array = &binding->roles[i % (STPIPE_RATE + 1)].array;
    if (!array->data) continue;
    const struct variable *field = find_field(solver, binding->field);
    if (solver->context.ranks.count == 1) check_array(solver, field, array);
    if (solver->executor.store.adopted.elements || solver->executor.store.placements->storage ||
        slot_packing(solver->source.pipeline->graph, field->slot) || !is_within_reach(solver, array))
      continue;
    solver->executor.store.adopted = (struct layout){solver->executor.store.placements->stored,
                                                     {1, array->strides[1], array->strides[2]},
                                                     array->strides[2] * array->shape[2]};
    solver->executor.device.machine.tight_arrays = true;
  }
}

/* The buffer that stands for a bound array, or NULL if it must be copied. */
static struct buffer *in_place(stpipe_solver *solver, const struct variable *field, struct bound *bound) {
  const stpipe_array array = check_array(solver, field, &bound->array);
  if (slot_packing(solver->source.pipeline->graph, field->slot)) return NULL;
  if (!solver->executor.store.adopted.elements || !is_within_reach(solver, &array)) return NULL;
  for (int axis = 1; axis < solver->executor.store.domain->dimensions; axis++)
    if (array.strides[axis] != solver->executor.store.adopted.stride[axis]) return NULL;
  if (!bound->buffer) bound->buffer = pool_borrow(solver->executor.store.pools);
  bound->buffer->arrays->memory = array.data;
  return bound->buffer;
}

void attach_state(stpipe_solver *solver) {
  for (const struct variable *field = solver->source.pipeline->fields.at;
       field < solver->source.pipeline->fields.at + solver->source.pipeline->fields.count; field++) {
    struct bound *bound = find_bound(solver, field->name, STPIPE_STATE);
    if (!bound) continue;
    struct buffer *buffer = in_place(solver, field, bound);
    ranks_call_roll(&solver->context.ranks);
    solver->stepper.first_stage_is_stale = true;
    mark_written(&solver->stepper, field->slot);
    if (buffer) store_assign(&solver->executor.store, field->slot, buffer_use(buffer));
    else copy_array(solver, field, store_own_slot(&solver->executor.store, field->slot), &bound->array, false);
  }
  refresh_derived(&solver->stepper);
}

void drop_tried_step(stpipe_solver *solver) {
  if (solver->hosted.tried) executable_discard(solver->hosted.tried);
  solver->hosted.tried = NULL;
}

void expect_own_state(stpipe_solver *solver) {
  require(&solver->context, solver->started, "the solver has not started");
  for (int i = 0; i < solver->bindings.count; i++)
    require(&solver->context, !solver->bindings.at[i].roles[STPIPE_STATE].array.data,
            "with a STATE array bound, steps are taken by stpipe_try_step or stpipe_queue_step");
  drop_tried_step(solver);
}

static void release_array(const stpipe_solver *solver, const stpipe_array *array) {
  if (!array->data || !array->release) return;
  fesetenv(&solver->context.environment);
  array->release(array->data);
  fesetenv(FE_DFL_ENV);
}

void release_bindings(stpipe_solver *solver) {
  for (int i = 0; i < solver->bindings.count; i++)
    for (int role = STPIPE_STATE; role <= STPIPE_RATE; role++)
      release_array(solver, &solver->bindings.at[i].roles[role].array);
}

struct binding_request {
  const char *field;
  stpipe_role role;
  const stpipe_array *array;
};

static void bind(stpipe_solver *solver, const void *argument) {
  const struct binding_request *request = argument;
  require(&solver->context, request->field && (unsigned)request->role <= STPIPE_RATE,
          "binding needs a field, and STATE, NEXT or RATE as its role");
  ensure_loaded(solver);
  require(&solver->context, !solver->source.pipeline->graph->domain.mesh,
          "fields on a mesh cannot be bound; read and write them instead");
  const struct variable *field = find_field(solver, request->field);
  require(&solver->context, request->role != STPIPE_RATE || solver->source.pipeline->rate_slots[field->slot],
          "that field has no rate");
  if (request->role == STPIPE_STATE) expect_writable_field(solver, field);
  stpipe_array array = check_array(solver, field, request->array);
  drop_tried_step(solver);
  if (solver->executor.queued) store_wait(&solver->executor.store);
  int index = 0;
  while (index < solver->bindings.count && strcmp(solver->bindings.at[index].field, field->name) != 0) index++;
  const char *name = index < solver->bindings.count ? NULL : format(&solver->context.lasting, "%s", field->name);
  MAKE_ROOM(&solver->context.lasting, solver->bindings);
  ranks_call_roll(&solver->context.ranks);
  if (name) APPEND(&solver->context.lasting, solver->bindings, (struct binding){.field = name});
  stpipe_array *bound = &solver->bindings.at[index].roles[request->role].array;
  if (bound->data != array.data) release_array(solver, bound);
  *bound = array;
}

stpipe_status stpipe_bind(stpipe_solver *solver, const char *field, stpipe_role role, const stpipe_array *array) {
  return guarded(solver, bind, &(struct binding_request){field, role, array});
}

/* The field that a result is the next value or the rate of, or NULL. */
static const struct variable *field_of(const stpipe_solver *solver, int slot) {
  for (int i = 0; i < solver->source.pipeline->fields.count; i++)
    if (i == slot || (slot && solver->source.pipeline->rate_slots[i] == slot))
      return &solver->source.pipeline->fields.at[i];
  return NULL;
}

/* The bound array that a result can be written straight into, or NULL. It can fail only the first time. */
static struct buffer *find_target(stpipe_solver *solver, const struct result *result, stpipe_role role) {
  const struct variable *field = field_of(solver, result->slot);
  struct bound *bound = field ? find_bound(solver, field->name, role) : NULL;
  if (field && !bound && role == STPIPE_NEXT && find_bound(solver, field->name, STPIPE_STATE))
    fail(&solver->context.error, FAULT_INPUT, "'%s' has a STATE array, so a step needs a NEXT array for it too",
         field->name);
  for (int i = 0; i < solver->bindings.count && bound; i++)
    require(&solver->context, solver->bindings.at[i].roles[STPIPE_STATE].array.data != bound->array.data,
            "no result may be written into a STATE array");
  return bound ? in_place(solver, field, bound) : NULL;
}

/* A result may be just another field's array, which its owner is free to overwrite. */
static void deliver(stpipe_solver *solver, struct executable *executable, int index, stpipe_role role) {
  const struct variable *field = field_of(solver, executable->program->results.at[index].slot);
  struct bound *bound = field ? find_bound(solver, field->name, role) : NULL;
  struct buffer **result = &executable->results[index];
  if (bound && in_place(solver, field, bound) != *result) copy_array(solver, field, *result, &bound->array, true);
  if (!bound && is_borrowed(*result)) *result = store_duplicate(&solver->executor.store, *result);
}

struct delivery {
  stpipe_solver *solver;
  stpipe_role role;
};

static void deliver_all(void *context) {
  const struct delivery *delivery = context;
  struct executable *executable = delivery->solver->hosted.tried;
  for (int i = 0; i < executable->program->results.count; i++) deliver(delivery->solver, executable, i, delivery->role);
}

static void drop_undelivered(void *delivery) { drop_tried_step(((struct delivery *)delivery)->solver); }

static void run_on_bound_arrays(stpipe_solver *solver, struct executable *executable, double t, double dt,
                                stpipe_role role) {
  const struct program *program = executable->program;
  expect_records(&solver->stepper, t, role == STPIPE_NEXT ? t + dt : t);
  record_host_write(&solver->outputs);
  drop_tried_step(solver);
  for (int i = 0; i < program->results.count; i++) find_target(solver, &program->results.at[i], role);
  solver->stepper.first_stage_is_stale |= t != solver->stepper.progress.now.t;
  solver->stepper.progress.now = (struct moment){t, t, 0, solver->stepper.progress.now.steps};
  attach_state(solver);
  if (role == STPIPE_NEXT) refresh_first_stage(&solver->stepper);
  for (int i = 0; i < program->results.count; i++)
    executable->targets[program->results.at[i].node] = find_target(solver, &program->results.at[i], role);
  executable_run(executable, &solver->executor.store, ONE_STEP(t, dt, solver->stepper.progress.now.steps), 1);
  solver->hosted.tried = executable;
  attempt_or_undo(&solver->context.error, deliver_all, drop_undelivered, &(struct delivery){solver, role});
}

static void wait(stpipe_solver *solver, const void *unused) {
  (void)unused;
  solver->executor.queued = false;
  if (solver->started) store_wait(&solver->executor.store);
}

stpipe_status stpipe_wait(stpipe_solver *solver) { return guarded(solver, wait, NULL); }

static void evaluate_rates(stpipe_solver *solver, const void *t) {
  require(&solver->context, solver->started && solver->source.pipeline->timing.has_rate && isfinite(*(const double *)t),
          "rates need a finite time, a field that has one, and a solver that has started");
  if (!solver->hosted.rates) {
    struct executable *rates = load_late(&solver->executor, solver->source.pipeline->rates);
    ranks_call_roll(&solver->context.ranks);
    solver->hosted.rates = rates;
  }
  run_on_bound_arrays(solver, solver->hosted.rates, *(const double *)t, solver->stepper.progress.dt, STPIPE_RATE);
  drop_tried_step(solver);
  wait(solver, NULL);
}

stpipe_status stpipe_evaluate_rates(stpipe_solver *solver, double t) { return guarded(solver, evaluate_rates, &t); }

struct step_request {
  double t, dt, *error;
};

static void begin_step(stpipe_solver *solver, const struct step_request *step) {
  require(&solver->context, solver->started && isfinite(step->t + step->dt),
          "a step needs a finite time and size, and a solver that has started");
  run_on_bound_arrays(solver, solver->executor.single_step, step->t, step->dt, STPIPE_NEXT);
  solver->hosted.tried_until = step->t + step->dt;
}

static void try_step(stpipe_solver *solver, const void *argument) {
  const struct step_request *step = argument;
  begin_step(solver, step);
  wait(solver, NULL);
  if (step->error)
    *step->error = solver->source.pipeline->timing.adaptive ? executable_scalar(solver->executor.single_step, 0) : NAN;
}

stpipe_status stpipe_try_step(stpipe_solver *solver, double t, double dt, double *error) {
  return guarded(solver, try_step, &(struct step_request){t, dt, error});
}

static void accept_step(stpipe_solver *solver, const void *unused) {
  (void)unused;
  require(&solver->context, solver->hosted.tried && solver->hosted.tried == solver->executor.single_step,
          "there is no step to accept");
  const struct program *program = solver->hosted.tried->program;
  executable_commit(solver->hosted.tried, &solver->executor.store);
  solver->hosted.tried = NULL;
  solver->caller.unfinished.exists = false;
  solver->stepper.progress.now = (struct moment){solver->hosted.tried_until, solver->hosted.tried_until, 0,
                                                 solver->stepper.progress.now.steps + 1};
  for (int i = 0; i < program->results.count; i++) {
    const struct variable *field = field_of(solver, program->results.at[i].slot);
    struct bound *state = field ? find_bound(solver, field->name, STPIPE_STATE) : NULL;
    if (!state) continue;
    struct bound *next = state + STPIPE_NEXT, old = *state;
    *state = *next;
    *next = old;
  }
}

stpipe_status stpipe_accept_step(stpipe_solver *solver) { return guarded(solver, accept_step, NULL); }

static void queue_step(stpipe_solver *solver, const void *step) {
  begin_step(solver, step);
  accept_step(solver, NULL);
  solver->executor.queued = true;
}

stpipe_status stpipe_queue_step(stpipe_solver *solver, double t, double dt) {
  return guarded(solver, queue_step, &(struct step_request){t, dt, NULL});
}
