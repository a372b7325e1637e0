/* A run: from one output time to the next. */
#include "runtime/api/solver.h"
#include "support/clock.h"

bool has_output_times(const struct pipeline *pipeline) {
  for (int i = 0; i < pipeline->outputs.count; i++) {
    const struct output *output = &pipeline->outputs.at[i];
    if (output->every > 0 || output->every_steps || output->times.count) return true;
  }
  return false;
}

void update_monitors(stpipe_solver *solver) {
  const struct executable *monitors = run_helper(solver, solver->pipeline->monitors);
  for (int i = 0; i < solver->pipeline->monitor_names.count; i++) solver->monitors[i] = executable_scalar(monitors, i);
}

static bool has_ended(const stpipe_solver *solver) {
  const struct timing *timing = &solver->pipeline->timing;
  return solver->progress.stopped_early || solver->progress.now.steps >= timing->steps ||
         has_reached(solver, timing->end);
}

static void checkpoint_if_due(stpipe_solver *solver) {
  const struct progress *progress = &solver->progress;
  if (progress->finished || progress->interrupted || progress->checkpoint_overdue ||
      has_reached(solver, progress->checkpoint_time))
    write_checkpoint(solver);
}

static void report(stpipe_solver *solver) {
  update_monitors(solver);
  solver->progress.finished = has_ended(solver);
  write_outputs(solver);
}

void start_run(stpipe_solver *solver) {
  if (solver->options.restart) open_checkpoint(solver);
  check_inputs(solver, !solver->outputs.restored);
  guard_files(solver);
  choose_device(solver);
  start_device(solver, true);
  if (!solver->bindings.count) {
    reserve_arrays(solver, solver->step);
    reserve_arrays(solver, solver->single_step);
  }
  solver->derivations = NEW(&solver->arena, struct derivation, solver->pipeline->fields.count);
  set_first_state(solver);
  if (solver->outputs.restored) mark_changes_since_checkpoint(solver);
  if (solver->ranks.count == 1) attach_state(solver);
  solver->first_stage_is_stale = true;
  refresh_first_stage(solver);
  begin_health_checks(solver);
  solver->progress.stopped_early = solver->progress.now.steps && should_stop(solver);
  solver->monitors = NEW(&solver->arena, double, solver->pipeline->monitor_names.count);
  open_writers(solver);
  report(solver);
  schedule_checkpoint(solver);
  checkpoint_if_due(solver);
  store_wait(&solver->store);
  solver->progress.paused_step = solver->progress.now.steps;
  solver->progress.next_pause = solver->progress.now.steps + solver->step->program->steps;
  solver->progress.paused_at = wall_seconds();
}

static bool is_out_of_time(const stpipe_solver *solver) {
  double minutes = solver->pipeline->checkpoint.stop_after_minutes;
  return minutes > 0 && wall_seconds() >= solver->created_at + 60 * minutes;
}

/* A few times a second, the ranks agree on what has happened in wall time. Pauses fall between whole fused groups. */
static void pause_stepping(stpipe_solver *solver) {
  enum { MOST_GROWTH = 8 };
  const double interval = 0.2;
  struct progress *progress = &solver->progress;
  store_wait(&solver->store);
  double taken = ranks_largest(&solver->ranks, wall_seconds() - progress->paused_at),
         group = solver->step->program->steps;
  double steps = (double)(progress->now.steps - progress->paused_step) * fmin(interval / taken, MOST_GROWTH);
  progress->interrupted =
      ranks_largest(&solver->ranks, atomic_exchange(&solver->interrupt, false) || is_out_of_time(solver)) > 0;
  progress->checkpoint_overdue = ranks_largest(&solver->ranks, wall_seconds() >= progress->checkpoint_deadline) > 0;
  progress->next_pause = progress->now.steps + (int64_t)(fmax(floor(steps / group), 1) * group);
  progress->paused_step = progress->now.steps;
  progress->paused_at = wall_seconds();
  if (solver->is_command) note(solver, TOOL_PAUSE, "");
}

/* No step is shortened for a checkpoint, so the stepping stops at a count that may be the first to reach its time. */
static int64_t checkpoint_step(const stpipe_solver *solver) {
  const struct progress *progress = &solver->progress;
  bool constant = has_constant_step(&solver->pipeline->timing);
  if (isinf(progress->checkpoint_time)) return INT64_MAX;
  return progress->now.steps +
         (constant ? (int64_t)fmin(fmax(floor((progress->checkpoint_time - progress->now.t) / progress->dt + 1e-6), 1),
                                   0x1p53)
                   : 1);
}

static void step_until(stpipe_solver *solver, double time, int64_t steps) {
  const struct progress *progress = &solver->progress;
  while (progress->now.steps < steps && !has_reached(solver, time) && !progress->stopped_early) {
    if (progress->now.steps >= progress->next_check) check_health(solver, false);
    take_steps(solver, time, steps - progress->now.steps, true);
  }
}

/* Returns once there is something to do besides stepping. */
static void step_to_next_event(stpipe_solver *solver, double time, int64_t steps) {
  struct progress *progress = &solver->progress;
  do {
    int64_t limit =
        LESSER(LESSER(steps, checkpoint_step(solver)), GREATER(progress->next_pause, progress->now.steps + 1));
    step_until(solver, time, limit);
    if (progress->now.steps >= progress->next_pause) pause_stepping(solver);
  } while (!progress->stopped_early && progress->now.steps < steps && !has_reached(solver, time) &&
           !progress->interrupted && !progress->checkpoint_overdue && !has_reached(solver, progress->checkpoint_time));
}

bool advance_run(stpipe_solver *solver, double time, int64_t steps) {
  const struct pipeline *pipeline = solver->pipeline;
  struct progress *progress = &solver->progress;
  double began = wall_seconds();
  time = fmin(time, pipeline->timing.end);
  steps = LESSER(steps, pipeline->timing.steps);
  for (int i = 0; i < pipeline->outputs.count; i++) {
    time = fmin(time, solver->outputs.writers[i].next_time);
    steps = LESSER(steps, solver->outputs.writers[i].next_step);
  }
  if (is_at(time, progress->dt, pipeline->timing.end)) time = pipeline->timing.end;
  step_to_next_event(solver, time, steps);
  bool reports = has_ended(solver) || output_is_due(solver);
  if (reports) check_health(solver, has_ended(solver));
  store_wait(&solver->store);
  progress->seconds += wall_seconds() - began;
  if (reports) report(solver);
  else if (progress->interrupted) update_monitors(solver);
  checkpoint_if_due(solver);
  if (progress->finished || progress->interrupted) write_trace(solver);
  return reports;
}
