/* Taking steps: of a constant size, of a size that the state gives, or under error control. */
#include "runtime/solver.h"

#include <inttypes.h>

enum {
  MOST_TINY_STEPS = 100000,
  FEWEST_UNCHECKED_STEPS = 192,
  MOST_UNCHECKED_STEPS = 3072,
  UNCHECKED_CELL_STEPS = 1 << 28
};

/* A remainder smaller than this is no step. */
static double slack(double dt, double time) {
  return isinf(time) ? 0 : fmax(1e-9 * dt, 4 * (nextafter(fabs(time), INFINITY) - fabs(time)));
}

bool is_at(double t, double dt, double time) { return t >= time - slack(dt, time); }

static double finite_step(const stpipe_solver *solver) {
  return fmin(solver->progress.dt, fabs(solver->progress.now.t - solver->pipeline->timing.start));
}

bool has_reached(const stpipe_solver *solver, double time) {
  return is_at(solver->progress.now.t, finite_step(solver), time);
}

void check_finite(stpipe_solver *solver) {
  const struct pipeline *pipeline = solver->pipeline;
  struct progress *progress = &solver->progress;
  const struct executable *health = run_helper(solver, pipeline->health);
  for (int slot = 0; slot < pipeline->fields.count; slot++) {
    const char *name = pipeline->fields.at[slot].name;
    if (isfinite(executable_scalar(health, slot))) continue;
    if (!progress->now.steps)
      fail(&solver->error, FAULT_SOLUTION, "the initial value of the field '%s' is not finite everywhere", name);
    fail(&solver->error, FAULT_SOLUTION,
         "the field '%s' is no longer finite at t = %.9g (step %" PRId64
         "); it still was at t = %.9g. A smaller dt may help",
         name, progress->now.t, progress->now.steps, progress->checked_at);
  }
  /* Rare enough to cost under a hundredth of the run. */
  int64_t unchecked = round_up(UNCHECKED_CELL_STEPS / pipeline->graph->domain.points + 1, FEWEST_UNCHECKED_STEPS);
  progress->next_check = progress->now.steps + LESSER(unchecked, MOST_UNCHECKED_STEPS);
  progress->checked_at = progress->now.t;
}

static _Noreturn void collapse(stpipe_solver *solver, double dt) {
  check_finite(solver);
  fail(&solver->error, FAULT_SOLUTION, "the step size collapsed to %.3g at t = %.17g (step %" PRId64 ")", dt,
       solver->progress.now.t, solver->progress.now.steps);
}

/* Fills one step's clock, and moves past that step. It lands on `stop` if it can shorten, or is all but there. */
static void tick(const struct timing *timing, struct moment *now, double dt, double stop, double *clock) {
  double t = now->since_base ? now->base + (double)now->since_base * dt : now->base,
         t_next = now->base + (double)(now->since_base + 1) * dt;
  bool overshoots = timing->has_rate && t_next > stop + slack(isinf(dt) ? 0 : dt, stop);
  bool lands = overshoots || (!isinf(stop) && fabs(t_next - stop) <= slack(dt, stop));
  clock[CLOCK_T] = t;
  clock[CLOCK_DT] = overshoots ? stop - t : dt;
  clock[CLOCK_T_NEXT] =
      overshoots || (lands && (stop == timing->end || timing->dt == 0 || timing->adaptive)) ? stop : t_next;
  *now = (struct moment){lands ? stop : t_next, overshoots ? stop : now->base, overshoots ? 0 : now->since_base + 1,
                         now->steps + 1};
}

/* Takes up to `most` ticks toward the stop, and returns how many. */
static int tick_many(const stpipe_solver *solver, struct moment *now, double stop, int64_t most, double *clock) {
  const struct timing *timing = &solver->pipeline->timing;
  int count = 0;
  for (; count < most && (!count || !is_at(now->t, timing->dt, stop)); count++)
    tick(timing, now, timing->dt, stop, clock + (size_t)count * CLOCK_ENTRIES);
  return count;
}

static void take_constant_steps(stpipe_solver *solver, double stop, int64_t most, double *clock) {
  struct executable *step = solver->step;
  struct moment ahead = solver->progress.now;
  int count = tick_many(solver, &ahead, stop, LESSER(most, (int64_t)step->program->steps * step->most_repeats), clock);
  if (count < step->program->steps) step = solver->single_step;
  int repeats = LESSER(count / step->program->steps, executable_repeats(step, &solver->store));
  if (solver->progress.now.t + solver->progress.dt == solver->progress.now.t) collapse(solver, solver->progress.dt);
  ahead = solver->progress.now;
  tick_many(solver, &ahead, stop, (int64_t)repeats * step->program->steps, clock);
  executable_run(step, &solver->store, clock, repeats);
  executable_commit(step, &solver->store);
  solver->progress.now = ahead;
}

/* Runs a step of the present size without committing it, and returns where it would end. */
static struct moment try_step(stpipe_solver *solver, double stop, double *clock) {
  struct progress *progress = &solver->progress;
  const struct timing *timing = &solver->pipeline->timing;
  double dt = progress->dt, t = progress->now.t, span = (isinf(timing->end) ? t : timing->end) - timing->start;
  progress->tiny_steps = dt < 1e-12 * span ? progress->tiny_steps + 1 : 0;
  if (!(dt > slack(0, t)) || dt < 1e-300 || progress->tiny_steps > MOST_TINY_STEPS) collapse(solver, dt);
  if (isinf(dt) && (isinf(stop) || !timing->has_rate))
    fail(&solver->error, FAULT_SOLUTION, "the step size is infinite at t = %.9g; bound it with min()", t);
  struct moment after = {t, t, 0, progress->now.steps};
  tick(timing, &after, dt, stop, clock);
  executable_run(solver->step, &solver->store, clock, 1);
  return after;
}

static void take_given_step(stpipe_solver *solver, double stop, double *clock) {
  if (solver->progress.now.steps)
    solver->progress.dt = executable_scalar(run_helper(solver, solver->pipeline->step_size), 0);
  solver->progress.now = try_step(solver, stop, clock);
  if (isinf(solver->progress.dt)) solver->progress.dt = clock[CLOCK_DT];
  executable_commit(solver->step, &solver->store);
}

/* The elementary controller. A step grows at most tenfold, and not at all straight after a rejection. */
static void take_controlled_step(stpipe_solver *solver, double stop, double *clock) {
  const double safety = 0.9, most_shrinkage = 0.2;
  struct progress *progress = &solver->progress;
  for (double most_growth = 10;; most_growth = 1) {
    struct moment after = try_step(solver, stop, clock);
    double norm = executable_scalar(solver->step, 0),
           factor = safety * pow(norm, -1.0 / (solver->pipeline->timing.error_order + 1));
    if (norm <= 1) {
      /* A step that was cut short for an output says little about the next. */
      double suggested = clock[CLOCK_DT] * fmin(factor, most_growth);
      progress->dt =
          clock[CLOCK_DT] < progress->dt && factor > 1 ? fmax(suggested, progress->dt) : fmin(suggested, 1e300);
      progress->now = after;
      executable_commit(solver->step, &solver->store);
      return;
    }
    executable_discard(solver->step);
    progress->dt = clock[CLOCK_DT] * fmax(factor, most_shrinkage);
    progress->rejected++;
  }
}

void choose_first_step(stpipe_solver *solver) {
  const struct pipeline *pipeline = solver->pipeline;
  if (!pipeline->step_size) return;
  double dt = executable_scalar(run_helper(solver, pipeline->step_size), 0);
  solver->progress.dt =
      !pipeline->timing.adaptive ? dt : fmax(dt > 0 && isfinite(dt) ? dt : 1e-6, 16 * slack(0, pipeline->timing.start));
}

void step_until(stpipe_solver *solver, double time, int64_t steps) {
  const struct pipeline *pipeline = solver->pipeline;
  struct progress *progress = &solver->progress;
  if (!solver->clock)
    solver->clock = NEW(&solver->arena, double, (size_t)CLOCK_ENTRIES *MOST_FUSED_STEPS *MOST_REPEATS);
  while (progress->now.steps < steps && !has_reached(solver, time)) {
    if (progress->now.steps >= progress->next_check) check_finite(solver);
    if (pipeline->timing.adaptive) take_controlled_step(solver, time, solver->clock);
    else if (pipeline->step_size) take_given_step(solver, time, solver->clock);
    else take_constant_steps(solver, time, steps - progress->now.steps, solver->clock);
  }
}
