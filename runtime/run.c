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

static void report(stpipe_solver *solver) {
  const struct pipeline *pipeline = solver->pipeline;
  struct progress *progress = &solver->progress;
  progress->finished = progress->stopped_early || progress->now.steps >= pipeline->timing.steps ||
                       has_reached(solver, pipeline->timing.end);
  const struct executable *monitors = run_helper(solver, pipeline->monitors);
  for (int i = 0; i < pipeline->monitor_names.count; i++) solver->monitors[i] = executable_scalar(monitors, i);
  write_outputs(solver);
}

void start_run(stpipe_solver *solver) {
  const struct pipeline *pipeline = solver->pipeline;
  for (int i = 0; i < pipeline->outputs.count; i++)
    if (pipeline->outputs.at[i].file && series_unavailable())
      fail(&solver->error, FAULT_MACHINE, "cannot write %s: %s", pipeline->outputs.at[i].file, series_unavailable());
  choose_device(solver);
  start_device(solver, true);
  reserve_arrays(solver, solver->step);
  reserve_arrays(solver, solver->single_step);
  set_initial_state(solver);
  if (solver->step->program == pipeline->reusing_step) run_helper(solver, pipeline->first_stage);
  solver->monitors = NEW(&solver->arena, double, pipeline->monitor_names.count);
  open_writers(solver);
  report(solver);
  store_wait(&solver->store);
}

void advance_run(stpipe_solver *solver) {
  const struct pipeline *pipeline = solver->pipeline;
  struct progress *progress = &solver->progress;
  double time = pipeline->timing.end, began = wall_seconds();
  int64_t steps = pipeline->timing.steps;
  for (int i = 0; i < pipeline->outputs.count; i++) {
    time = fmin(time, solver->writers[i].next_time);
    steps = LESSER(steps, solver->writers[i].next_step);
  }
  if (is_at(time, solver->progress.dt, pipeline->timing.end) && !isinf(solver->progress.dt))
    time = pipeline->timing.end;
  bool tests_each_step = pipeline->stop && !has_output_times(pipeline);
  do {
    step_until(solver, time, tests_each_step ? progress->now.steps + 1 : steps);
    progress->stopped_early = should_stop(solver);
  } while (!progress->stopped_early && progress->now.steps < steps && !has_reached(solver, time));
  check_finite(solver);
  progress->seconds += wall_seconds() - began;
  report(solver);
  if (progress->finished) write_trace(solver);
}
