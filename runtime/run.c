/* A run: from one output time to the next. */
#include "runtime/solver.h"
#include "support/clock.h"

bool has_output_times(const struct pipeline *pipeline) {
  for (int i = 0; i < pipeline->outputs.count; i++) {
    const struct output *output = &pipeline->outputs.at[i];
    if (output->every > 0 || output->every_steps || output->times.count) return true;
  }
  return false;
}

static bool should_stop(stpipe_solver *solver) {
  const struct program *stop = solver->pipeline->stop;
  return stop && executable_scalar(run_helper(solver, stop), 0) != 0;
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

static void report(stpipe_solver *solver) {
  update_monitors(solver);
  solver->progress.finished = has_ended(solver);
  write_outputs(solver);
}

void start_run(stpipe_solver *solver) {
  const struct pipeline *pipeline = solver->pipeline;
  for (int i = 0; i < pipeline->outputs.count; i++)
    if (pipeline->outputs.at[i].file && series_unavailable())
      fail(&solver->error, FAULT_MACHINE, "cannot write %s: %s", pipeline->outputs.at[i].file, series_unavailable());
  choose_device(solver);
  start_device(solver, true);
  if (!solver->bindings.count) {
    reserve_arrays(solver, solver->step);
    reserve_arrays(solver, solver->single_step);
  }
  set_initial_state(solver);
  if (solver->ranks.count == 1) attach_state(solver);
  solver->first_stage_is_stale = true;
  refresh_first_stage(solver);
  solver->monitors = NEW(&solver->arena, double, pipeline->monitor_names.count);
  open_writers(solver);
  report(solver);
  store_wait(&solver->store);
}

void advance_run(stpipe_solver *solver, double time, int64_t steps) {
  const struct pipeline *pipeline = solver->pipeline;
  struct progress *progress = &solver->progress;
  double began = wall_seconds();
  time = fmin(time, pipeline->timing.end);
  steps = LESSER(steps, pipeline->timing.steps);
  for (int i = 0; i < pipeline->outputs.count; i++) {
    time = fmin(time, solver->writers[i].next_time);
    steps = LESSER(steps, solver->writers[i].next_step);
  }
  if (is_at(time, solver->progress.dt, pipeline->timing.end) && !isinf(solver->progress.dt))
    time = pipeline->timing.end;
  bool tests_each_step = pipeline->stop && !has_output_times(pipeline);
  do {
    step_until(solver, time, tests_each_step ? progress->now.steps + 1 : steps);
    progress->stopped_early = (tests_each_step || has_ended(solver) || output_is_due(solver)) && should_stop(solver);
  } while (!progress->stopped_early && progress->now.steps < steps && !has_reached(solver, time));
  bool reports = has_ended(solver) || output_is_due(solver);
  if (reports) check_finite(solver);
  store_wait(&solver->store);
  progress->seconds += wall_seconds() - began;
  if (reports) report(solver);
  if (progress->finished) write_trace(solver);
}
