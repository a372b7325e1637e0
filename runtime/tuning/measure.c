/* Times a step's kernels, on the solver's own state. */
#include "pipelines/graph/system.h"
#include "runtime/tuning/tuning.h"
#include "support/clock.h"

enum { TIMINGS = 3 };

/* Plans are best compared on one state, so results are thrown away. But a small state would then stay in the last
 * cache, as a run's does not. It moves on instead, unless it decides how long or how dear a step is. */
static bool keeps_results(struct stepper *stepper, const struct executable *step) {
  enum { CACHES = 4 };
  struct ranks *ranks = &stepper->context->ranks;
  const struct pipeline *pipeline = stepper->pipeline;
  const struct grid *domain = &pipeline->graph->domain;
  double bytes = (double)domain->points * step->program->results.count * grid_element_size(domain) / ranks->count;
  bool is_small = bytes < CACHES * ranks_largest(ranks, (double)stepper->executor->device.machine.cache_bytes);
  return step->most_repeats > 1 || (is_small && has_constant_step(&pipeline->timing) && !has_solves(step->program));
}

/* Seconds for a number of launches. The clock stands at the first step, whose work is that of any other. */
static double time_runs(struct stepper *stepper, struct executable *step, const struct program *helper,
                        const double *clock, int64_t runs) {
  bool keeps = keeps_results(stepper, step);
  store_wait(stepper->store);
  double start = wall_seconds();
  for (int64_t run = 0; run < runs; run++) {
    bool shared = !run && executable_shares_arrays(step, stepper->store);
    executable_run(step, stepper->store, clock, executable_repeats(step, stepper->store));
    /* Fields that share an array would flatter the memory traffic, and a step parts them. */
    if (keeps || shared) executable_commit(step, stepper->store);
    else executable_discard(step);
    if (helper) run_helper(stepper, helper);
  }
  store_wait(stepper->store);
  return ranks_largest(&stepper->context->ranks, wall_seconds() - start);
}

const struct program *helper_of_each_step(const struct pipeline *pipeline) {
  return pipeline->timing.adaptive ? NULL : pipeline->step_size;
}

struct measurement measure_steps(struct stepper *stepper, struct executable *step, const struct program *helper,
                                 double duration, const struct meter *meter) {
  int steps = step->program->steps * step->most_repeats;
  double *clock = NEW(&stepper->context->arena, double, (size_t)steps *CLOCK_ENTRIES), t = stepper->progress.now.t,
         dt = stepper->progress.dt;
  for (int i = 0; i < steps * CLOCK_ENTRIES; i++) clock[i] = ONE_STEP(t, dt, 0)[i % CLOCK_ENTRIES];
  reserve_arrays(stepper->executor, step);
  if (step->program == stepper->pipeline->reusing_step) run_helper(stepper, stepper->pipeline->first_stage);
  int64_t runs = 1;
  double seconds = time_runs(stepper, step, helper, clock, runs);
  while (seconds < duration / TIMINGS / 8) seconds = time_runs(stepper, step, helper, clock, runs *= 4);
  runs = (int64_t)ceil((double)runs * duration / TIMINGS / seconds);
  double least = INFINITY, joules = meter ? meter_joules(meter) : NAN;
  for (int i = 0; i < TIMINGS; i++) least = fmin(least, time_runs(stepper, step, helper, clock, runs));
  joules = meter ? meter_joules(meter) - joules : NAN;
  ranks_share(&stepper->context->ranks, &joules, sizeof joules);
  return (struct measurement){least / (double)(runs * steps),
                              joules > 0 ? joules / (double)(TIMINGS * runs * steps) : NAN};
}
