/* Lends a host program the solver's own arrays. Each is kept from other uses until it is given back. */
#include "runtime/api/solver.h"
#include "runtime/stepping/derived.h"

static int loans_of(const stpipe_solver *solver, const struct buffer *buffer) {
  int count = 0;
  for (int i = 0; i < solver->views.count; i++) count += solver->views.at[i].buffer == buffer;
  return count;
}

static void expect_one_block(stpipe_solver *solver, const struct variable *field) {
  const struct store *store = &solver->executor.store;
  const char *hindrance =
      field->slot >= solver->source.pipeline->fields.count       ? "it is a task"
      : part_count(store->placements) > 1                        ? "the grid is cut into parts"
      : store->domain->mesh || store->placements->storage        ? "its points lie in an order of their own"
      : slot_packing(store->graph, field->slot)                  ? "it has `axes` or `within`"
      : solver->executor.device.backend->worker == WORKER_OPENCL ? "OpenCL's memory has no addresses"
                                                                 : NULL;
  if (hindrance)
    fail(&solver->context.error, FAULT_INPUT, "'%s' has no view, since %s; read a copy of it", field->name, hindrance);
}

/* Fields that are equal may share an array, and a write to one must not reach the other. */
static struct buffer *unshared(stpipe_solver *solver, const struct variable *field) {
  struct store *store = &solver->executor.store;
  if (store->slots[field->slot]->users == 1 + loans_of(solver, store->slots[field->slot]))
    return store->slots[field->slot];
  stpipe_array copy = scratch_array(solver, field);
  copy_array(solver, field, store->slots[field->slot], &copy, true);
  copy_array(solver, field, store_own_slot(store, field->slot), &copy, false);
  return store->slots[field->slot];
}

struct view_request {
  const char *name;
  stpipe_array *array;
};

static void lend(stpipe_solver *solver, const void *argument) {
  const struct view_request *request = argument;
  expect_own_state(solver);
  require(&solver->context, request->array, "a place for the view is needed");
  const struct variable *field = &find_array(solver, request->name)->variable;
  expect_one_block(solver, field);
  MAKE_ROOM(&solver->context.lasting, solver->views);
  refresh_derived(&solver->stepper);
  struct buffer *buffer = unshared(solver, field);
  store_wait(&solver->executor.store);
  record_host_write(&solver->outputs);
  const struct layout *layout = &buffer->pool->parts.at->layout;
  const struct grid *domain = solver->executor.store.domain;
  struct box box = grid_box(domain, field->location);
  *request->array = (stpipe_array){
      (char *)buffer->arrays->memory + layout_offset(layout, box.lo) * grid_element_size(domain),
      {box_size(&box, 0), box_size(&box, 1), box_size(&box, 2)},
      {layout->stride[0], layout->stride[1], layout->stride[2]},
      .single = domain->single,
      .memory = solver->executor.device.backend->worker >= WORKER_CUDA ? STPIPE_DEVICE_MEMORY : STPIPE_HOST_MEMORY};
  APPEND(&solver->context.lasting, solver->views, (struct loan){request->array->data, buffer_use(buffer)});
  solver->stepper.derivations[field->slot].is_lent = true;
}

stpipe_status stpipe_view_field(stpipe_solver *solver, const char *field, stpipe_array *view) {
  return guarded(solver, lend, &(struct view_request){field, view});
}

static void take_back(stpipe_solver *solver, const void *data) {
  int index = 0;
  while (index < solver->views.count && solver->views.at[index].data != data) index++;
  require(&solver->context, index < solver->views.count, "that is no view of this solver's");
  store_release(solver->views.at[index].buffer);
  solver->views.at[index] = solver->views.at[--solver->views.count];
}

stpipe_status stpipe_release_view(stpipe_solver *solver, const void *data) { return guarded(solver, take_back, data); }

/* A view may only have been read, so a fixed field goes on following the parameters. */
void allow_for_views(stpipe_solver *solver) {
  struct stepper *stepper = &solver->stepper;
  for (int slot = 0; slot < stepper->pipeline->fields.count; slot++) {
    struct derivation before = stepper->derivations[slot];
    if (!before.is_lent) continue;
    mark_written(stepper, slot);
    stepper->derivations[slot].is_written = before.is_written;
    stepper->derivations[slot].is_lent =
        stepper->pipeline->is_fixed[slot] && loans_of(solver, stepper->store->slots[slot]);
    stepper->first_stage_is_stale = true;
  }
}

int stpipe_device(const stpipe_solver *solver) {
  const struct device *device = solver && solver->started ? &solver->executor.device : NULL;
  return device && device->backend->worker >= WORKER_CUDA ? device->numbers[0] : -1;
}
