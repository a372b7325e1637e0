/* A run: from one output time to the next. */
#include "runtime/api/solver.h"
#include "runtime/stepping/derived.h"
#include "runtime/stepping/inputs.h"
#include "support/clock.h"

bool has_ended(const stpipe_solver *solver) {
  const struct timing *timing = &solver->source.pipeline->timing;
  return solver->stepper.progress.stopped_early || solver->stepper.progress.now.steps >= timing->steps ||
         has_reached(&solver->stepper, timing->end);
}

static void checkpoint_if_due(stpipe_solver *solver) {
  const struct progress *progress = &solver->stepper.progress;
  if (progress->finished || progress->interrupted || progress->checkpoint_overdue ||
      has_reached(&solver->stepper, progress->checkpoint_time))
    write_checkpoint(&solver->outputs);
}

static void report(stpipe_solver *solver) {
  update_monitors(&solver->stepper);
  solver->stepper.progress.finished = has_ended(solver);
  write_outputs(&solver->outputs);
}

static void set_state(void *stepper) { set_first_state(stepper); }

static void begin_state(stpipe_solver *solver) {
  if (!ranks_attempt(&solver->context.ranks, set_state, &solver->stepper)) fail_with_place(solver);
  if (solver->stepper.restored) mark_changes_since_checkpoint(&solver->stepper);
  if (solver->context.ranks.count == 1) attach_state(solver);
  solver->stepper.first_stage_is_stale = true;
  refresh_first_stage(&solver->stepper);
  begin_health_checks(&solver->stepper);
  solver->stepper.progress.stopped_early = solver->stepper.progress.now.steps && should_stop(&solver->stepper);
  solver->stepper.progress.is_recording = solver->executor.plan && solver->source.pipeline->step->probes.count;
}

static void begin_reports(stpipe_solver *solver) {
  report(solver);
  schedule_checkpoint(&solver->outputs);
  checkpoint_if_due(solver);
  store_wait(&solver->executor.store);
  solver->stepper.progress.paused_step = solver->stepper.progress.now.steps;
  solver->stepper.progress.next_pause = solver->stepper.progress.now.steps + solver->executor.step->program->steps;
  solver->stepper.progress.paused_at = wall_seconds();
}

/* They are compiled when they are first read, but the halos must have room for them from the start. */
static void allow_for_readable_tasks(struct executor *executor) {
  const struct catalogue *catalogue = &executor->pipeline->catalogue;
  if (!executor->device.backend->toolchain || part_count(executor->store.placements) == 1) return;
  for (int i = 0; i < catalogue->programs.count; i++) {
    struct plan plan = helper_plan(executor, catalogue->programs.at[i]);
    allow_for(executor, &plan, 1);
  }
}

void start_run(stpipe_solver *solver) {
  if (solver->context.options.restart) open_checkpoint(&solver->stepper);
  if (!solver->stepper.restored) check_inputs(&solver->stepper);
  check_span(&solver->stepper, solver->stepper.restored ? restored_moment(&solver->stepper)
                                                        : (struct moment){.t = solver->source.pipeline->timing.start});
  guard_files(&solver->outputs);
  solver->executor.has_bound_arrays = solver->bindings.count;
  choose_device(&solver->executor);
  adopt_host_layout(solver);
  allow_for_readable_tasks(&solver->executor);
  start_device(&solver->executor, true);
  stepper_open(&solver->stepper);
  if (!solver->bindings.count) {
    reserve_arrays(&solver->executor, solver->executor.step);
    reserve_arrays(&solver->executor, solver->executor.single_step);
  }
  begin_state(solver);
  open_writers(&solver->outputs);
  begin_reports(solver);
}

void rewind_run(stpipe_solver *solver) {
  check_span(&solver->stepper, (struct moment){.t = solver->source.pipeline->timing.start});
  writer_thread_finish(solver->outputs.thread);
  for (int slot = 0; slot < solver->source.pipeline->fields.count; slot++)
    solver->stepper.derivations[slot] = (struct derivation){0};
  forget_history(&solver->stepper);
  begin_state(solver);
  rewind_writers(&solver->outputs);
  begin_reports(solver);
}

static bool is_out_of_time(const stpipe_solver *solver) {
  double minutes = solver->source.pipeline->checkpoint.stop_after_minutes;
  return minutes > 0 && wall_seconds() >= solver->context.created_at + 60 * minutes;
}

/* A few times a second, the ranks agree on what has happened in wall time. Pauses fall between whole fused groups. */
static void pause_stepping(stpipe_solver *solver) {
  enum { MOST_GROWTH = 8 };
  const double interval = 0.2, longest_unwritten = 1;
  struct progress *progress = &solver->stepper.progress;
  if (progress->rows &&
      ranks_largest(&solver->context.ranks, wall_seconds() - solver->outputs.recorded_at) > longest_unwritten)
    write_recorded(&solver->outputs);
  int64_t lap = race_pause(&solver->race);
  if (solver->context.options.notes_pauses) note(&solver->context, STPIPE_PROGRESS, "");
  double taken = ranks_largest(&solver->context.ranks, wall_seconds() - progress->paused_at),
         group = solver->executor.step->program->steps;
  double steps = (double)(progress->now.steps - progress->paused_step) * fmin(interval / taken, MOST_GROWTH);
  progress->interrupted = ranks_largest(&solver->context.ranks, atomic_exchange(&solver->context.interrupt, false) ||
                                                                    is_out_of_time(solver)) > 0;
  progress->checkpoint_overdue =
      ranks_largest(&solver->context.ranks, wall_seconds() >= progress->checkpoint_deadline) > 0;
  progress->next_pause = progress->now.steps + (lap ? lap : (int64_t)(fmax(floor(steps / group), 1) * group));
  progress->paused_step = progress->now.steps;
  progress->paused_at = wall_seconds();
}

/* No step is shortened for a checkpoint, so the stepping stops at a count that may be the first to reach its time. */
static int64_t checkpoint_step(const stpipe_solver *solver) {
  const struct progress *progress = &solver->stepper.progress;
  bool constant = has_constant_step(&solver->source.pipeline->timing);
  if (isinf(progress->checkpoint_time)) return INT64_MAX;
  return progress->now.steps +
         (constant ? (int64_t)fmin(fmax(floor((progress->checkpoint_time - progress->now.t) / progress->dt + 1e-6), 1),
                                   0x1p53)
                   : 1);
}

static void check_stepper(void *stepper) { check_health(stepper, false); }

/* The frames before a blow-up are written, since they show how it came. */
static void check_between_steps(stpipe_solver *solver) {
  race_stop_watch(&solver->race);
  if (!ranks_attempt(&solver->context.ranks, check_stepper, &solver->stepper)) {
    struct error failure = solver->context.error;
    if (failure.fault == FAULT_SOLUTION) write_recorded(&solver->outputs);
    fail(&solver->context.error, failure.fault, "%s", failure.message);
  }
  race_start_watch(&solver->race);
}

static void step_until(stpipe_solver *solver, double time, int64_t steps) {
  const struct progress *progress = &solver->stepper.progress;
  while (progress->now.steps < steps && !has_reached(&solver->stepper, time) && !progress->stopped_early) {
    if (progress->now.steps >= progress->next_check) check_between_steps(solver);
    if (needs_rows(&solver->stepper)) write_recorded(&solver->outputs);
    take_steps(&solver->stepper, time, steps - progress->now.steps, true);
  }
}

/* Returns once there is something to do besides stepping. */
static void step_to_next_event(stpipe_solver *solver, double time, int64_t steps) {
  struct progress *progress = &solver->stepper.progress;
  do {
    int64_t limit =
        LESSER(LESSER(steps, checkpoint_step(solver)), GREATER(progress->next_pause, progress->now.steps + 1));
    step_until(solver, time, limit);
    if (progress->now.steps >= progress->next_pause) pause_stepping(solver);
  } while (!progress->stopped_early && progress->now.steps < steps && !has_reached(&solver->stepper, time) &&
           !progress->interrupted && !progress->checkpoint_overdue &&
           !has_reached(&solver->stepper, progress->checkpoint_time));
}

bool advance_run(stpipe_solver *solver, double time, int64_t steps, bool to_any_frame) {
  const struct pipeline *pipeline = solver->source.pipeline;
  struct progress *progress = &solver->stepper.progress;
  double began = wall_seconds();
  time = fmin(time, pipeline->timing.end);
  steps = LESSER(steps, pipeline->timing.steps);
  for (int i = 0; i < pipeline->outputs.count; i++) {
    if (is_recorded(&solver->stepper, &pipeline->outputs.at[i]) && !to_any_frame) continue;
    time = fmin(time, solver->outputs.writers[i].next.time);
    steps = LESSER(steps, solver->outputs.writers[i].next.step);
  }
  if (is_at(time, progress->dt, pipeline->timing.end)) time = pipeline->timing.end;
  race_start_watch(&solver->race);
  step_to_next_event(solver, time, steps);
  race_stop_watch(&solver->race);
  write_recorded(&solver->outputs);
  bool reports = has_ended(solver) || monitors_are_due(&solver->outputs), writes = output_is_due(&solver->outputs);
  if (reports || writes) check_health(&solver->stepper, has_ended(solver));
  progress->seconds += wall_seconds() - began;
  if (reports) report(solver);
  else if (writes) write_outputs(&solver->outputs);
  if (!reports && progress->interrupted) update_monitors(&solver->stepper);
  checkpoint_if_due(solver);
  if (progress->finished || progress->interrupted) write_trace(&solver->outputs);
  return reports;
}
