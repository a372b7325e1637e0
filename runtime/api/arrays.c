/* A host program's arrays: checking them, and copying between them and the solver's. */
#include "runtime/api/solver.h"
#include "runtime/stepping/derived.h"

#include <inttypes.h>
#include <string.h>

const struct variable *find_field(stpipe_solver *solver, const char *name) {
  const struct named_array *found = find_array(solver, name);
  if (found->program) fail(&solver->context.error, FAULT_INPUT, "'%s' is a task, and can only be read", name);
  return &solver->source.pipeline->fields.at[found->variable.slot];
}

/* Before the start, a rank's share is not known. */
static struct box own_points(const stpipe_solver *solver, const struct variable *field) {
  struct box whole = slot_box(solver->source.pipeline->graph, field->slot, field->location), own = EMPTY_BOX;
  const struct pool *pool = solver->executor.store.pools ? slot_pool(&solver->executor.store, field->slot) : NULL;
  for (int p = 0; pool && p < pool->parts.count; p++) own = box_hull(own, box_overlap(whole, pool->parts.at[p].own));
  return solver->context.ranks.count == 1 ? whole : own;
}

stpipe_array complete_array(stpipe_solver *solver, const stpipe_array *array) {
  require(&solver->context, array && array->data, "an array and its data are needed");
  require(&solver->context, array->memory == STPIPE_HOST_MEMORY || array->memory == STPIPE_DEVICE_MEMORY,
          "an array lies in host or in device memory");
  stpipe_array whole = *array;
  for (int i = 0; i < COUNT_OF(whole.reserved); i++)
    require(&solver->context, !whole.reserved[i], "an array's reserved members must be 0");
  for (int axis = 0; axis < AXES; axis++) {
    whole.shape[axis] += !whole.shape[axis];
    require(&solver->context,
            whole.shape[axis] > 0 && whole.shape[axis] < UNBOUNDED && whole.strides[axis] >= 0 &&
                whole.first[axis] >= 0 && whole.first[axis] < UNBOUNDED,
            "an array's shape, strides and first index may not be negative");
    if (!whole.strides[axis] && __builtin_mul_overflow(axis ? whole.strides[axis - 1] : 1,
                                                       axis ? whole.shape[axis - 1] : 1, &whole.strides[axis]))
      fail(&solver->context.error, FAULT_INPUT, "the array is larger than any memory");
  }
  return whole;
}

stpipe_array scratch_array(stpipe_solver *solver, const struct variable *field) {
  const struct graph *graph = solver->source.pipeline->graph;
  struct box box = slot_box(graph, field->slot, field->location);
  void *data = arena_allocate(&solver->context.scratch, box_volume(&box), grid_element_size(&graph->domain));
  return complete_array(
      solver,
      &(stpipe_array){data, {box_size(&box, 0), box_size(&box, 1), box_size(&box, 2)}, .single = graph->domain.single});
}

struct layout array_layout(const stpipe_array *array) {
  struct layout layout = {0};
  for (int axis = 0; axis < AXES; axis++) {
    layout.box.lo[axis] = array->first[axis];
    layout.box.hi[axis] = array->first[axis] + array->shape[axis] - 1;
    layout.stride[axis] = array->strides[axis];
  }
  return layout;
}

static const char *box_phrase(struct arena *arena, struct box box) {
  struct text text = text_new(arena);
  for (int axis = 0; axis < AXES; axis++) text_print(&text, "%s%" PRId64, axis ? " x " : "", box_size(&box, axis));
  for (int axis = 0; axis < AXES && (box.lo[0] || box.lo[1] || box.lo[2]); axis++)
    text_print(&text, "%s%" PRId64, axis ? ", " : " from ", box.lo[axis]);
  return text.chars;
}

stpipe_array check_array(stpipe_solver *solver, const struct variable *field, const stpipe_array *array) {
  const struct graph *graph = solver->source.pipeline->graph;
  const struct grid *domain = &graph->domain;
  require(&solver->context, !domain->mesh || !solver->started || solver->context.ranks.count == 1,
          "on several ranks, fields on a mesh are read and written only through files");
  stpipe_array whole = complete_array(solver, array);
  struct box given = array_layout(&whole).box, own = own_points(solver, field);
  if (!whole.single != !domain->single)
    fail(&solver->context.error, FAULT_INPUT, "the array for '%s' must be in %s precision", field->name,
         domain->single ? "single" : "double");
  arena_clear(&solver->context.scratch);
  if (!box_holds(given, own) || !box_holds(slot_box(graph, field->slot, field->location), given))
    fail(&solver->context.error, FAULT_INPUT, "the array for '%s' has the shape %s, but %s is needed, with x first",
         field->name, box_phrase(&solver->context.scratch, given), box_phrase(&solver->context.scratch, own));
  if (whole.memory == STPIPE_HOST_MEMORY || !solver->executor.device.backend) return whole;
  require(&solver->context, !solver->executor.store.placements->storage && !domain->mesh,
          "on a mesh or with `grid.storage`, arrays must lie in host memory");
  require(&solver->context, !has_slabs(packing_at(graph, slot_packing(graph, field->slot))),
          "the arrays of a field with `within` must lie in host memory");
  enum worker worker = solver->executor.device.backend->worker;
  require(&solver->context, worker == WORKER_CUDA || worker == WORKER_HIP,
          "device memory needs the back end cuda or hip");
  require(&solver->context,
          whole.strides[0] == 1 && whole.strides[1] >= whole.shape[0] && whole.strides[2] % whole.strides[1] == 0,
          "in device memory x has stride 1, and z's stride is a multiple of y's");
  return whole;
}

/* A host program has a mesh's cells in the file's order. */
static void reorder_cells(const struct mesh *mesh, const stpipe_array *stored, const stpipe_array *array,
                          bool to_array) {
  struct layout ours = array_layout(stored), theirs = array_layout(array);
  size_t size = array->single ? sizeof(float) : sizeof(double);
  FOR_POINTS(point, ours.box) {
    char *own = (char *)stored->data + layout_offset(&ours, point) * size,
         *given = (char *)array->data + layout_offset(&theirs, (int64_t[]){mesh->order[point[0]], 0, point[2]}) * size;
    memcpy(to_array ? given : own, to_array ? own : given, size);
  }
}

static void copy_as_stored(stpipe_solver *solver, const struct variable *field, struct buffer *buffer,
                           const stpipe_array *array, bool to_array) {
  struct layout layout = array_layout(array);
  struct box own = own_points(solver, field);
  if (array->memory == STPIPE_HOST_MEMORY) store_wait(&solver->executor.store);
  store_transfer(&solver->executor.store, buffer,
                 &(struct outside){array->data, layout, array->memory == STPIPE_DEVICE_MEMORY}, own, to_array);
  solver->executor.store.copied_bytes += box_volume(&own) * grid_element_size(solver->executor.store.domain);
}

void copy_array(stpipe_solver *solver, const struct variable *field, struct buffer *buffer, const stpipe_array *array,
                bool to_array) {
  const struct mesh *mesh = solver->executor.store.domain->mesh;
  stpipe_array stored = mesh ? scratch_array(solver, field) : *array;
  if (mesh && !to_array) reorder_cells(mesh, &stored, array, false);
  copy_as_stored(solver, field, buffer, &stored, to_array);
  if (mesh && to_array) reorder_cells(mesh, &stored, array, true);
}

struct request_for_field {
  const char *name;
  const stpipe_array *array;
  stpipe_array *description;
};

static void describe_field(stpipe_solver *solver, const void *argument) {
  const struct request_for_field *request = argument;
  require(&solver->context,
          request->description && solver->source.pipeline && (solver->started || solver->context.ranks.count == 1),
          "describing a field needs an array, and a solver that is loaded or on several ranks has started");
  struct box own = own_points(solver, &find_array(solver, request->name)->variable);
  for (int axis = 0; axis < AXES; axis++) {
    request->description->first[axis] = box_is_empty(&own) ? 0 : own.lo[axis];
    request->description->shape[axis] = box_is_empty(&own) ? 1 : box_size(&own, axis);
  }
  request->description->single = solver->source.pipeline->graph->domain.single;
}

stpipe_status stpipe_describe_field(stpipe_solver *solver, const char *field, stpipe_array *array) {
  return guarded(solver, describe_field, &(struct request_for_field){field, NULL, array});
}

struct copying {
  stpipe_solver *solver;
  const struct named_array *source;
  stpipe_array array;
};

static void compute_and_copy(void *context) {
  const struct copying *copying = context;
  struct stepper *stepper = &copying->solver->stepper;
  const struct variable *variable = &copying->source->variable;
  if (copying->source->program) run_helper(stepper, copying->source->program);
  copy_array(copying->solver, variable, stepper->store->slots[variable->slot], &copying->array, true);
  store_wait(stepper->store);
}

static void drop_computed(void *context) {
  const struct copying *copying = context;
  const struct program *program = copying->source->program;
  for (int i = 0; program && i < program->results.count; i++)
    store_assign(&copying->solver->executor.store, program->results.at[i].slot, NULL);
}

static void read_field(stpipe_solver *solver, const void *argument) {
  const struct request_for_field *request = argument;
  require(&solver->context, solver->started, "the solver has not started");
  const struct named_array *source = find_array(solver, request->name);
  struct copying copying = {solver, source, check_array(solver, &source->variable, request->array)};
  attach_state(solver);
  attempt_or_undo(&solver->context.error, compute_and_copy, drop_computed, &copying);
  drop_computed(&copying);
}

stpipe_status stpipe_read_field(stpipe_solver *solver, const char *field, const stpipe_array *to) {
  return guarded(solver, read_field, &(struct request_for_field){field, to, NULL});
}

void expect_writable_field(stpipe_solver *solver, const struct variable *field) {
  if (solver->source.pipeline->has_series[field->slot])
    fail(&solver->context.error, FAULT_INPUT, "'%s' takes all its values from its series", field->name);
}

static void write_field(stpipe_solver *solver, const void *argument) {
  const struct request_for_field *request = argument;
  require(&solver->context, solver->started, "the solver has not started");
  const struct variable *field = find_field(solver, request->name);
  stpipe_array array = check_array(solver, field, request->array);
  expect_writable_field(solver, field);
  record_host_write(&solver->outputs);
  ranks_call_roll(&solver->context.ranks);
  drop_tried_step(solver);
  copy_array(solver, field, store_own_slot(&solver->executor.store, field->slot), &array, false);
  mark_written(&solver->stepper, field->slot);
  solver->stepper.first_stage_is_stale = true;
  refresh_derived(&solver->stepper);
  store_wait(&solver->executor.store);
  solver->diverged = false;
  if (!solver->stepper.progress.now.steps) choose_first_step(&solver->stepper);
}

stpipe_status stpipe_write_field(stpipe_solver *solver, const char *field, const stpipe_array *from) {
  return guarded(solver, write_field, &(struct request_for_field){field, from, NULL});
}

int64_t stpipe_copied_bytes(const stpipe_solver *solver) { return solver ? solver->executor.store.copied_bytes : 0; }
