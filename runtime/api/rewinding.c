/* The public functions that move a run's start, its time and its end. */
#include "runtime/api/solver.h"
#include "runtime/stepping/derived.h"
#include "runtime/stepping/inputs.h"

#include <string.h>

struct initial_request {
  const char *field;
  const stpipe_array *array;
};

static struct given_array *room_for_given(stpipe_solver *solver, const struct variable *field, int64_t count) {
  struct arena *arena = &solver->context.lasting;
  struct hosting *hosting = &solver->source.hosting;
  for (int i = 0; i < hosting->given.count; i++)
    if (!strcmp(hosting->given.at[i].name, field->name)) return &hosting->given.at[i];
  require(&solver->context, !solver->started,
          "after the start, only a field that was given an initial array can be given another");
  APPEND(arena, hosting->given, (struct given_array){format(arena, "%s", field->name), NEW(arena, double, count)});
  solver->is_stale = true;
  return &hosting->given.at[hosting->given.count - 1];
}

static void set_initial(stpipe_solver *solver, const void *argument) {
  const struct initial_request *request = argument;
  ensure_loaded(solver);
  const struct variable *field = find_field(solver, request->field);
  expect_writable_field(solver, field);
  stpipe_array array = check_array(solver, field, request->array);
  struct box box = slot_box(solver->source.pipeline->graph, field->slot, field->location);
  require(&solver->context,
          array.memory == STPIPE_HOST_MEMORY && array.shape[0] * array.shape[1] * array.shape[2] == box_volume(&box),
          "an initial array holds the whole field, in host memory");
  double *next = room_for_given(solver, field, box_volume(&box))->values;
  struct layout layout = array_layout(&array);
  FOR_POINTS(point, box) *next++ = array_element(array.data, array.single, layout_offset(&layout, point));
  if (solver->started) record_host_write(&solver->outputs);
}

stpipe_status stpipe_set_initial(stpipe_solver *solver, const char *field, const stpipe_array *array) {
  return guarded(solver, set_initial, &(struct initial_request){field, array});
}

static bool has_files(const stpipe_solver *solver) {
  const struct pipeline *pipeline = solver->source.pipeline;
  for (int i = 0; i < pipeline->outputs.count; i++)
    if (pipeline->outputs.at[i].file) return true;
  return pipeline->checkpoint.file || solver->context.options.restart;
}

static void prepare_reset(stpipe_solver *solver, const void *unused) {
  (void)unused;
  expect_own_state(solver);
  require(&solver->context, !has_files(solver) || !solver->views.count,
          "a run with files starts afresh when it is reset, so its views must be released first");
  store_wait(&solver->executor.store);
  solver->caller.unfinished.exists = solver->diverged = false;
  if (!has_files(solver)) rewind_run(solver);
}

stpipe_status stpipe_reset(stpipe_solver *solver) {
  stpipe_status status = guarded(solver, prepare_reset, NULL);
  if (status || !has_files(solver)) return status;
  forget_run(solver);
  return stpipe_start(solver);
}

static void set_time(stpipe_solver *solver, const void *argument) {
  double t = *(const double *)argument;
  struct stepper *stepper = &solver->stepper;
  struct progress *progress = &stepper->progress;
  expect_own_state(solver);
  require(&solver->context, isfinite(t) && t <= stepper->pipeline->timing.end,
          "the time is finite, and not after the end");
  require(&solver->context, t >= progress->now.t || !has_files(solver),
          "a run with files cannot go back in time; reset it");
  check_span(stepper, (struct moment){t, t, 0, progress->now.steps});
  finish_outputs(&solver->outputs);
  record_host_write(&solver->outputs);
  progress->now = (struct moment){t, t, 0, progress->now.steps};
  progress->checked_at = t;
  progress->stopped_early = false;
  progress->finished = has_ended(solver);
  stepper->first_stage_is_stale = true;
  for (int slot = 0; slot < stepper->pipeline->fields.count; slot++)
    stepper->derivations[slot].has_stale_vertices = true;
  reschedule_outputs(&solver->outputs);
  schedule_checkpoint(&solver->outputs);
  refresh_derived(stepper);
}

stpipe_status stpipe_set_time(stpipe_solver *solver, double time) { return guarded(solver, set_time, &time); }

void keep_hosts_end(stpipe_solver *solver) {
  if (!solver->caller.has_end) return;
  solver->source.pipeline->timing.end = solver->caller.end;
  solver->source.pipeline->timing.steps = INT64_MAX;
}

static void set_end(stpipe_solver *solver, const void *argument) {
  double end = *(const double *)argument;
  ensure_loaded(solver);
  struct progress *progress = &solver->stepper.progress;
  require(&solver->context, end >= (solver->started ? progress->now.t : solver->source.pipeline->timing.start),
          "the end lies before the present; time runs only forward");
  solver->caller.has_end = true;
  solver->caller.end = end;
  keep_hosts_end(solver);
  if (!solver->started) return;
  record_host_write(&solver->outputs);
  progress->finished = has_ended(solver);
}

stpipe_status stpipe_set_end(stpipe_solver *solver, double end) { return guarded(solver, set_end, &end); }
