/* Taking steps: of a constant size, of a size that the state gives, or under error control. */
#include "runtime/stepping/stepping.h"
#include "runtime/stepping/derived.h"
#include "runtime/stepping/inputs.h"

#include <float.h>
#include <inttypes.h>

enum { MOST_TINY_STEPS = 100000, MOST_HALVINGS = 64 };

/* A remainder smaller than this is no step. */
static double slack(double dt, double time) {
  return isinf(time) ? 0 : fmax(1e-9 * dt, 4 * (nextafter(fabs(time), INFINITY) - fabs(time)));
}

bool is_at(double t, double dt, double time) { return t >= time - slack(dt, time); }

/* The step may be infinite. */
bool reaches(const struct stepper *stepper, double t, double time) {
  return is_at(t, fmin(stepper->progress.dt, fabs(t - stepper->pipeline->timing.start)), time);
}

bool has_reached(const struct stepper *stepper, double time) { return reaches(stepper, stepper->progress.now.t, time); }

void stepper_open(struct stepper *stepper) {
  struct arena *arena = &stepper->context->arena;
  const int_list *terms = &stepper->pipeline->timing.switch_terms;
  stepper->clock = NEW(arena, double, (size_t)CLOCK_ENTRIES *MOST_FUSED_STEPS *MOST_REPEATS);
  stepper->peaks = NEW(arena, double, stepper->pipeline->fields.count);
  stepper->bounds = NEW(arena, struct interval, terms->count ? terms->at[terms->count - 1] + 1 : 0);
  stepper->recorded = NEW(arena, struct recorded_step, stepper->pipeline->rows);
  stepper->before = held_state_new(arena, stepper->store);
  stepper->derivations = NEW(arena, struct derivation, stepper->pipeline->fields.count);
  stepper->monitors = NEW(arena, double, stepper->pipeline->monitor_names.count);
}

static _Noreturn void collapse(struct stepper *stepper, double dt) {
  check_finite(stepper);
  fail(&stepper->context->error, FAULT_SOLUTION, "the step size collapsed to %.3g at t = %.17g (step %" PRId64 ")", dt,
       stepper->progress.now.t, stepper->progress.now.steps);
}

/* Fills one step's clock, and moves past that step. It lands on `stop` if it can shorten, or is all but there. */
static void tick(const struct timing *timing, struct moment *now, double dt, double stop, double *clock) {
  double t = now->since_base ? now->base + (double)now->since_base * dt : now->base,
         t_next = now->base + (double)(now->since_base + 1) * dt;
  bool overshoots = timing->has_rate && t_next > stop + slack(isinf(dt) ? 0 : dt, stop);
  bool lands = overshoots || (!isinf(stop) && fabs(t_next - stop) <= slack(dt, stop));
  clock[CLOCK_STEP] = (double)now->steps;
  clock[CLOCK_ROW] = 0;
  clock[CLOCK_T] = t;
  clock[CLOCK_DT] = overshoots ? stop - t : dt;
  clock[CLOCK_T_NEXT] =
      overshoots || (lands && (stop == timing->end || timing->dt == 0 || timing->adaptive)) ? stop : t_next;
  *now = (struct moment){lands ? stop : t_next, overshoots ? stop : now->base, overshoots ? 0 : now->since_base + 1,
                         now->steps + 1};
}

struct ticks {
  struct moment now;
  int count, rows;
};

/* Takes up to `most` ticks toward the stop. They land on the frames that they record, as they would on any other. */
static struct ticks tick_many(struct stepper *stepper, double stop, int64_t most) {
  const struct progress *progress = &stepper->progress;
  struct ticks ticks = {progress->now, 0, progress->rows};
  while (ticks.count < most && (!ticks.count || !is_at(ticks.now.t, progress->dt, stop))) {
    double *clock = stepper->clock + (size_t)ticks.count++ * CLOCK_ENTRIES;
    struct moment before = ticks.now;
    struct due due = progress->is_recording ? next_recording(stepper, before) : (struct due){INFINITY, INT64_MAX};
    tick(&stepper->pipeline->timing, &ticks.now, progress->dt, fmin(stop, due.time), clock);
    if (!progress->is_recording || !has_fallen_due(stepper, due, ticks.now)) continue;
    stepper->recorded[ticks.rows] = (struct recorded_step){before, ticks.now};
    clock[CLOCK_ROW] = ++ticks.rows;
    if (ticks.rows + 1 == stepper->pipeline->rows) break;
  }
  return ticks;
}

static void take_constant_steps(struct stepper *stepper, double stop, int64_t most) {
  struct executable *step = stepper->executor->step;
  int count = tick_many(stepper, stop, LESSER(most, (int64_t)step->program->steps * step->most_repeats)).count;
  if (count < step->program->steps) step = stepper->executor->single_step;
  int repeats = LESSER(count / step->program->steps, executable_repeats(step, stepper->store));
  if (stepper->progress.now.t + stepper->progress.dt == stepper->progress.now.t)
    collapse(stepper, stepper->progress.dt);
  struct ticks ticks = tick_many(stepper, stop, (int64_t)repeats * step->program->steps);
  expect_records(stepper, stepper->progress.now.t, ticks.now.t);
  executable_advance(step, stepper->store, stepper->clock, repeats);
  stepper->progress.now = ticks.now;
  stepper->progress.rows = ticks.rows;
}

void take_plain_step(struct stepper *stepper, double t, double dt) {
  executable_advance(stepper->executor->single_step, stepper->store, ONE_STEP(t, dt, stepper->progress.now.steps), 1);
}

/* Runs a step of up to dt without committing it, and returns where it would end. */
static struct moment try_step(struct stepper *stepper, double dt, double stop) {
  struct progress *progress = &stepper->progress;
  const struct timing *timing = &stepper->pipeline->timing;
  double t = progress->now.t, span = (isinf(timing->end) ? t : timing->end) - timing->start;
  progress->tiny_steps = dt < 1e-12 * span ? progress->tiny_steps + 1 : 0;
  if (!(dt > slack(0, t)) || dt < 1e-300 || progress->tiny_steps > MOST_TINY_STEPS) collapse(stepper, dt);
  if (isinf(dt))
    fail(&stepper->context->error, FAULT_SOLUTION, "the step size is infinite at t = %.9g; give time.max_dt", t);
  struct moment after = {t, t, 0, progress->now.steps};
  tick(timing, &after, dt, stop, stepper->clock);
  expect_records(stepper, t, after.t);
  stepper->clock[CLOCK_HOLDS_SWITCHES] = stepper->holds_switches;
  executable_run(stepper->executor->step, stepper->store, stepper->clock, 1);
  return after;
}

static void accept_step(struct stepper *stepper, struct moment after) {
  executable_commit(stepper->executor->step, stepper->store);
  stepper->progress.now = after;
}

static void undo_step(struct stepper *stepper, struct moment before) {
  return_to_state(stepper->before);
  stepper->progress.now = before;
}

static struct advice ask_for_step(struct stepper *stepper) {
  const struct executable *answer = run_helper(stepper, stepper->pipeline->step_size);
  return (struct advice){true, stepper->progress.now.steps, executable_scalar(answer, 0),
                         stepper->pipeline->timing.dt_reads_state ? executable_scalar(answer, 1) : 0};
}

/* A step longer than the whole run comes from a state at rest, and says nothing of what follows. */
static double bounded_step(const struct timing *timing, double dt) {
  double span = timing->end - timing->start;
  if (dt > span && span > 0) dt = span / STEPS_TO_A_SPAN;
  return dt > timing->max_dt ? timing->max_dt : dt;
}

/* What overflows from this high has been growing for long, and shorter steps would only hide that. */
static bool is_near_overflow(const struct stepper *stepper, double magnitude) {
  return magnitude > pow(stepper->store->domain->single ? FLT_MAX : DBL_MAX, 0.75);
}

/* The state at a step's start may allow a step that the state at its end does not. */
static void take_computed_step(struct stepper *stepper, double stop) {
  struct progress *progress = &stepper->progress;
  const struct timing *timing = &stepper->pipeline->timing;
  struct moment before = progress->now;
  struct advice first =
      progress->advice.is_known && progress->advice.steps == before.steps ? progress->advice : ask_for_step(stepper);
  progress->dt = bounded_step(timing, first.dt) / (progress->halves_steps ? 2 : 1);
  for (int halvings = 0;; halvings++, progress->rejected++) {
    accept_step(stepper, try_step(stepper, progress->dt, stop));
    if (!timing->dt_reads_state) return;
    double length = stepper->clock[CLOCK_DT];
    progress->advice = ask_for_step(stepper);
    bool is_finite = isfinite(progress->advice.magnitude);
    if (is_finite && length <= 2 * progress->advice.dt) return;
    if (halvings == MOST_HALVINGS || length / 2 <= slack(0, before.t) ||
        (!is_finite && is_near_overflow(stepper, first.magnitude)))
      collapse(stepper, length / 2);
    undo_step(stepper, before);
    progress->dt = length / 2;
  }
}

static double switch_after(struct stepper *stepper, double t, double end) {
  const struct pipeline *pipeline = stepper->pipeline;
  return next_switch(pipeline->graph, &pipeline->timing, stepper->bounds, t + slack(0, t) + DBL_MIN, end);
}

/* A comparison may flicker with rounding, and no run could land on all of that. */
static bool flickers(struct stepper *stepper, double first, double end) {
  enum { MANY_JUMPS = 16 };
  for (int jumps = 0; jumps < MANY_JUMPS && first <= end; jumps++) first = switch_after(stepper, first, end);
  return first <= end;
}

/* Lands on the first switch that it reaches; one within rounding of either end lies there. What a switch guards against
 * may happen just at its jump, as in t > 0 ? sin(t)/t : 1, and the step is then taken without holding it. */
static struct moment try_controlled_step(struct stepper *stepper, double stop) {
  const double short_share = 1e-4;
  double t = stepper->progress.now.t, dt = stepper->progress.dt, end = fmin(t + dt, stop);
  if (!stepper->pipeline->timing.switches.count) return try_step(stepper, dt, stop);
  double jump = switch_after(stepper, t, end == stop ? end - slack(0, end) : end);
  stepper->holds_switches = !flickers(stepper, jump, t + short_share * dt);
  if (stepper->holds_switches) stop = fmin(stop, jump);
  struct moment after = try_step(stepper, dt, stop);
  if (!stepper->holds_switches || isfinite(executable_scalar(stepper->executor->step, 0))) return after;
  executable_discard(stepper->executor->step);
  stepper->holds_switches = false;
  return try_step(stepper, dt, stop);
}

/* The elementary controller. A step grows at most tenfold, and not at all straight after a rejection. */
static void take_controlled_step(struct stepper *stepper, double stop) {
  const double safety = 0.9, most_shrinkage = 0.2;
  const struct timing *timing = &stepper->pipeline->timing;
  struct progress *progress = &stepper->progress;
  progress->dt = fmin(progress->dt, timing->max_dt);
  for (double most_growth = 10;; most_growth = 1) {
    struct moment after = try_controlled_step(stepper, stop);
    double length = stepper->clock[CLOCK_DT], norm = executable_scalar(stepper->executor->step, 0),
           factor = safety * pow(norm, -1.0 / (timing->error_order + 1));
    if (norm <= 1) {
      /* A step that was cut short to land says little about the next. */
      double suggested = length * fmin(factor, most_growth);
      progress->dt = length < progress->dt && factor > 1 ? fmax(suggested, progress->dt) : fmin(suggested, 1e300);
      progress->dt = fmin(progress->dt, timing->max_dt);
      accept_step(stepper, after);
      return;
    }
    executable_discard(stepper->executor->step);
    progress->dt = length * fmax(factor, most_shrinkage);
    progress->rejected++;
  }
}

void choose_first_step(struct stepper *stepper) {
  const struct timing *timing = &stepper->pipeline->timing;
  if (!stepper->pipeline->step_size) return;
  double dt = ask_for_step(stepper).dt;
  stepper->progress.dt = !timing->adaptive ? bounded_step(timing, dt)
                                           : fmax(dt > 0 && isfinite(dt) ? dt : 1e-6, 16 * slack(0, timing->start));
}

bool should_stop(struct stepper *stepper) {
  const struct program *stop = stepper->pipeline->stop;
  return stop && executable_scalar(run_helper(stepper, stop), 0) != 0;
}

static bool stops_at(struct stepper *stepper, struct moment before, double length, double time) {
  undo_step(stepper, before);
  if (time > before.t) accept_step(stepper, try_step(stepper, length, time));
  return should_stop(stepper);
}

/* Shortens the step that met the condition, by bisection. A part of an accepted step needs no test of its error. */
static void locate_stop(struct stepper *stepper, struct moment before) {
  double early = before.t, late = stepper->progress.now.t, rtol = stepper->pipeline->timing.rtol,
         length = 2 * (late - early),
         precision = fmax((late - early) * (rtol > 0 ? fmin(rtol, 1e-3) : 1e-9), slack(0, late));
  for (bool had_stopped = stops_at(stepper, before, length, early); !had_stopped && late - early > precision;) {
    double middle = early + (late - early) / 2;
    *(stops_at(stepper, before, length, middle) ? &late : &early) = middle;
  }
  stops_at(stepper, before, length, late);
}

struct attempted_step {
  struct stepper *stepper;
  double stop;
  bool may_stop;
  struct progress before;
};

static void abandon_step(void *context) {
  const struct attempted_step *step = context;
  return_to_state(step->stepper->before);
  release_state(step->stepper->before);
  step->stepper->progress = step->before;
}

static void take_tested_step(void *context) {
  const struct attempted_step *step = context;
  struct stepper *stepper = step->stepper;
  const struct timing *timing = &stepper->pipeline->timing;
  if (has_constant_step(timing)) take_constant_steps(stepper, step->stop, 1);
  else (timing->adaptive ? take_controlled_step : take_computed_step)(stepper, step->stop);
  stepper->progress.stopped_early = step->may_stop && should_stop(stepper);
  if (stepper->progress.stopped_early && timing->adaptive) locate_stop(stepper, step->before.now);
}

void take_steps(struct stepper *stepper, double time, int64_t most, bool may_stop) {
  if (has_constant_step(&stepper->pipeline->timing) && !(may_stop && stepper->pipeline->stop)) {
    take_constant_steps(stepper, time, most);
    return;
  }
  hold_state(stepper->before);
  attempt_or_undo(&stepper->context->error, take_tested_step, abandon_step,
                  &(struct attempted_step){stepper, time, may_stop, stepper->progress});
  release_state(stepper->before);
}
