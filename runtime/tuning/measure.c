/* Times a step's kernels, on the solver's own state. */
#include "runtime/api/solver.h"
#include "support/clock.h"

enum { TIMINGS = 3 };

/* Seconds for a number of launches. The clock stands at the first step, whose work is that of any other. */
static double time_runs(stpipe_solver *solver, struct executable *step, const double *clock, int64_t runs) {
  store_wait(&solver->store);
  double start = wall_seconds();
  for (int64_t run = 0; run < runs; run++) {
    bool shared = !run && executable_shares_arrays(step, &solver->store);
    executable_run(step, &solver->store, clock, executable_repeats(step, &solver->store));
    /* Fields that share an array would flatter the memory traffic, and a step parts them. */
    if (step->most_repeats > 1 || shared) executable_commit(step, &solver->store);
    else executable_discard(step);
  }
  store_wait(&solver->store);
  return ranks_largest(&solver->ranks, wall_seconds() - start);
}

struct measurement measure_steps(stpipe_solver *solver, struct executable *step, double duration,
                                 const struct meter *meter) {
  int steps = step->program->steps * step->most_repeats;
  double *clock = NEW(&solver->arena, double, (size_t)steps *CLOCK_ENTRIES), t = solver->progress.now.t,
         dt = solver->progress.dt;
  for (int i = 0; i < steps * CLOCK_ENTRIES; i++) clock[i] = ONE_STEP(t, dt)[i % CLOCK_ENTRIES];
  reserve_arrays(solver, step);
  if (step->program == solver->pipeline->reusing_step) run_helper(solver, solver->pipeline->first_stage);
  int64_t runs = 1;
  double seconds = time_runs(solver, step, clock, runs);
  while (seconds < duration / TIMINGS / 8) seconds = time_runs(solver, step, clock, runs *= 4);
  runs = (int64_t)ceil((double)runs * duration / TIMINGS / seconds);
  double least = INFINITY, joules = meter ? meter_joules(meter) : NAN;
  for (int i = 0; i < TIMINGS; i++) least = fmin(least, time_runs(solver, step, clock, runs));
  joules = meter ? meter_joules(meter) - joules : NAN;
  ranks_share(&solver->ranks, &joules, sizeof joules);
  return (struct measurement){least / (double)(runs * steps),
                              joules > 0 ? joules / (double)(TIMINGS * runs * steps) : NAN};
}
