/* Tells an instability from true growth, for a run that stays finite. Shorter steps repeat true growth, but they cure
 * an instability or, if they are still too long, change it beyond recognition. So once a field has grown a
 * thousandfold, one step is compared with two half steps, and if those differ the run is replayed with halved steps.
 * All of it works on the state's own arrays, which wait in the host's memory meanwhile. */
#include "runtime/api/solver.h"

#include <inttypes.h>

static const double SUSPECT_GROWTH = 1000, TOO_HIGH = 100, FAR_WORSE = 1000;
/* These are fractions of the peak. */
static const double GENTLE_CHANGE = 1e-2, GENTLE_BEND = 1e-4, TELLING_DIFFERENCE = 1e-3, GROSS_DIFFERENCE = 0.5;
enum { REPLAY_SAMPLES = 32, MOST_UNSAMPLED_STEPS = 192 };

struct field_growth {
  double first, lowest; /* of its peaks: at the run's start, and since the last test */
  double peak, judged;  /* the present one, and the one that is compared with the replay's */
  bool is_suspect;
  double difference;    /* between one step and two half steps */
  double highest, last; /* of the replay's peaks */
};

struct copy_in_arena {
  struct arena *arena;
  struct state_copy *copy; /* or NULL */
};

struct growth {
  struct field_growth *fields; /* by result of the step */
  int count;
  struct held_state *held;
  struct copy_in_arena base, spare;
  struct progress at_base, present;
  bool base_is_lost;         /* it is neither copied, nor the run's start */
  struct state_copy *parked; /* the present state, while the arrays hold another */
  bool was_tested, has_stepped, is_interrupted;
};

static int slot_of(const stpipe_solver *solver, int field) { return solver->pipeline->step->results.at[field].slot; }

bool begin_watching_growth(stpipe_solver *solver, const double *peaks) {
  struct arena *arena = &solver->arena;
  const struct timing *timing = &solver->pipeline->timing;
  int count = timing->only_rates && !timing->adaptive ? solver->pipeline->step->results.count : 0;
  struct growth *growth = solver->stepper.growth = NEW(arena, struct growth, 1);
  *growth = (struct growth){NEW(arena, struct field_growth, count), count,
                            held_state_new(arena, &solver->store),  .base.arena = arena_child(arena),
                            .spare.arena = arena_child(arena),      .at_base = solver->progress};
  bool any_is_zero = false;
  for (int i = 0; i < count; i++) {
    growth->fields[i].first = growth->fields[i].lowest = peaks[slot_of(solver, i)];
    any_is_zero |= growth->fields[i].first == 0;
  }
  return any_is_zero;
}

static void drop_copy(struct copy_in_arena *copy) {
  arena_clear(copy->arena);
  copy->copy = NULL;
}

void forget_history(stpipe_solver *solver) {
  struct growth *growth = solver->stepper.growth;
  if (!growth) return;
  drop_copy(&growth->base);
  growth->base_is_lost = true;
}

/* Trial steps go backward from the present where they would otherwise pass the end. */
static double trial_time(const stpipe_solver *solver) {
  const struct progress *present = &solver->stepper.growth->present;
  const struct timing *timing = &solver->pipeline->timing;
  return fmax(fmin(present->now.t, timing->end - present->dt), timing->start);
}

static double trial_step(const stpipe_solver *solver) {
  return fmin(solver->stepper.growth->present.dt, solver->pipeline->timing.end - trial_time(solver));
}

static const double *peaks_after(stpipe_solver *solver, double dt) {
  take_plain_step(solver, trial_time(solver), dt);
  const double *peaks = measure_peaks(solver);
  return_to_state(solver->stepper.growth->held);
  return peaks;
}

/* Most true growth is cleared here, with no copy: half a step takes its peak half as far as a whole one does. */
static bool grows_gently(stpipe_solver *solver) {
  struct growth *growth = solver->stepper.growth;
  hold_state(growth->held);
  const double *peaks = peaks_after(solver, trial_step(solver));
  for (int i = 0; i < growth->count; i++) growth->fields[i].last = peaks[slot_of(solver, i)];
  peaks = peaks_after(solver, trial_step(solver) / 2);
  release_state(growth->held);
  for (int i = 0; i < growth->count; i++) {
    const struct field_growth *field = &growth->fields[i];
    double change = field->last - field->peak, bend = change - 2 * (peaks[slot_of(solver, i)] - field->peak);
    if (field->is_suspect && !(fabs(change) < GENTLE_CHANGE * field->peak && fabs(bend) < GENTLE_BEND * field->peak))
      return false;
  }
  return true;
}

/* Trades the arrays' contents for the copy's, through the arrays that a step would write. At every moment the present
 * state is either parked or held. */
static void exchange(stpipe_solver *solver, struct state_copy *copy) {
  struct growth *growth = solver->stepper.growth;
  bool brings_present = growth->parked == copy;
  struct held_state *leaving = brings_present ? solver->stepper.before : growth->held;
  hold_state(leaving);
  load_state(copy);
  if (brings_present) hold_state(growth->held);
  growth->parked = NULL;
  save_slots(copy, leaving->slots);
  if (!brings_present) growth->parked = copy;
  release_state(leaving);
}

static void park(stpipe_solver *solver, struct state_copy *copy) {
  save_slots(copy, solver->store.slots);
  solver->stepper.growth->parked = copy;
}

static void unpark(stpipe_solver *solver) {
  struct growth *growth = solver->stepper.growth;
  return_to_state(growth->held);
  release_state(growth->held);
  release_state(solver->stepper.before);
  solver->progress = growth->present;
  if (growth->parked) load_state(growth->parked);
  growth->parked = NULL;
}

static bool halved_step_differs(stpipe_solver *solver, struct state_copy *copy) {
  struct growth *growth = solver->stepper.growth;
  double t = trial_time(solver), dt = trial_step(solver);
  park(solver, copy);
  take_plain_step(solver, t, dt / 2);
  take_plain_step(solver, t + dt / 2, dt / 2);
  exchange(solver, copy);
  take_plain_step(solver, t, dt);
  bool differs = false;
  for (int i = 0; i < growth->count; i++) {
    struct field_growth *field = &growth->fields[i];
    field->difference = field->is_suspect ? largest_difference(copy, i) / field->peak : 0;
    differs |= field->difference >= TELLING_DIFFERENCE;
  }
  unpark(solver);
  return differs;
}

/* Returns whether the replay is still finite. */
static bool sample_replay(stpipe_solver *solver) {
  struct growth *growth = solver->stepper.growth;
  const double *peaks = measure_peaks(solver);
  bool is_finite = true;
  for (int i = 0; i < growth->count; i++) is_finite &= isfinite(peaks[slot_of(solver, i)]) != 0;
  for (int i = 0; i < growth->count; i++) {
    growth->fields[i].last = is_finite ? peaks[slot_of(solver, i)] : INFINITY;
    growth->fields[i].highest = fmax(growth->fields[i].highest, growth->fields[i].last);
  }
  return is_finite;
}

static void step_to_present(void *context) {
  stpipe_solver *solver = context;
  struct growth *growth = solver->stepper.growth;
  const struct moment *now = &solver->progress.now, *present = &growth->present.now;
  int64_t stride = LESSER(2 * (present->steps - now->steps) / REPLAY_SAMPLES + 1, MOST_UNSAMPLED_STEPS);
  while (sample_replay(solver) && !has_reached(solver, present->t) && !growth->is_interrupted) {
    for (int64_t until = now->steps + stride; now->steps < until && !has_reached(solver, present->t);)
      take_steps(solver, present->t, until - now->steps, false);
    growth->is_interrupted = ranks_largest(&solver->ranks, solver->interrupt) > 0;
  }
}

/* Takes the arrays' contents from the base's time to the present. A collapsing step counts as not finite. */
static void replay(stpipe_solver *solver, bool halved) {
  struct growth *growth = solver->stepper.growth;
  struct moment base = growth->at_base.now;
  solver->progress = (struct progress){
      .now = {base.t, base.t, 0, base.steps}, .dt = growth->present.dt / (halved ? 2 : 1), .halves_steps = halved};
  for (int i = 0; i < growth->count; i++) growth->fields[i].highest = 0;
  if (ranks_attempt(&solver->ranks, step_to_present, solver)) return;
  if (solver->error.fault != FAULT_SOLUTION) fail_again(&solver->error);
  for (int i = 0; i < growth->count; i++) growth->fields[i].highest = growth->fields[i].last = INFINITY;
}

static void set_first_state_again(void *solver) { set_first_state(solver); }

/* Its files may be gone or replaced by now. The fields that never change keep their arrays. */
static bool return_to_start(stpipe_solver *solver) {
  struct growth *growth = solver->stepper.growth;
  hold_state(growth->held);
  for (int i = 0; i < growth->count; i++) release_slot(growth->held, slot_of(solver, i));
  bool is_same = ranks_attempt(&solver->ranks, set_first_state_again, solver) &&
                 solver->progress.now.steps == growth->at_base.now.steps;
  return_to_state(growth->held);
  release_state(growth->held);
  for (int i = 0; i < growth->count && is_same; i++)
    is_same = solver->stepper.peaks[slot_of(solver, i)] == growth->fields[i].first;
  return is_same;
}

/* With no earlier state, the present one goes through the same stretch of time again, once with whole steps. */
static void grow_further(stpipe_solver *solver) {
  struct growth *growth = solver->stepper.growth;
  load_state(growth->parked);
  replay(solver, false);
  for (int i = 0; i < growth->count; i++) growth->fields[i].judged = growth->fields[i].last;
  load_state(growth->parked);
}

static void judge(stpipe_solver *solver, int index) {
  const struct growth *growth = solver->stepper.growth;
  const struct field_growth *field = &growth->fields[index];
  bool is_cured = field->judged > TOO_HIGH * field->highest,
       is_worse = field->difference > GROSS_DIFFERENCE && field->last >= FAR_WORSE * field->judged;
  if (field->is_suspect && (is_cured || is_worse))
    fail(&solver->error, FAULT_SOLUTION,
         "the run is unstable: the field '%s' has grown to %.3g by t = %.9g (step %" PRId64
         "), and with steps half as long it %s. Take a %ssmaller dt",
         solver->pipeline->fields.at[slot_of(solver, index)].name, field->peak, growth->present.now.t,
         growth->present.now.steps, is_cured ? "stays far lower" : "grows far more", is_cured ? "" : "much ");
}

/* The present state becomes the next replay's base, unless it is unstable. */
static void replay_and_judge(stpipe_solver *solver) {
  struct growth *growth = solver->stepper.growth;
  bool has_base = growth->base.copy, is_lost = growth->base_is_lost;
  struct copy_in_arena *parking = has_base ? &growth->base : &growth->spare;
  growth->base_is_lost = true;
  (has_base ? exchange : park)(solver, parking->copy);
  if (!has_base && (is_lost || !return_to_start(solver))) grow_further(solver);
  replay(solver, true);
  unpark(solver);
  for (int i = 0; i < growth->count && !growth->is_interrupted; i++) judge(solver, i);
  struct copy_in_arena old = growth->base;
  growth->base = *parking;
  *parking = old;
  growth->at_base = growth->present;
}

static void make_spare(void *context) {
  stpipe_solver *solver = context;
  struct copy_in_arena *spare = &solver->stepper.growth->spare;
  spare->copy = state_copy_new(spare->arena, &solver->store, solver->pipeline->step);
}

static void test_growth(void *context) {
  stpipe_solver *solver = context;
  struct growth *growth = solver->stepper.growth;
  if (grows_gently(solver)) return;
  if (!ranks_attempt(&solver->ranks, make_spare, solver)) {
    note(solver, STPIPE_WARNING, "a field has grown a thousandfold, and the host has no room to test its stability");
    return;
  }
  if (!halved_step_differs(solver, growth->spare.copy)) return;
  if (growth->base.copy) drop_copy(&growth->spare);
  replay_and_judge(solver);
}

/* At the end, anything that a replay could condemn is suspect. */
static bool find_suspects(stpipe_solver *solver, const double *peaks, bool at_end) {
  struct growth *growth = solver->stepper.growth;
  bool any = false, is_early = !growth->has_stepped && !at_end;
  growth->has_stepped = solver->progress.now.steps > solver->progress.first.steps;
  for (int i = 0; i < growth->count; i++) {
    struct field_growth *field = &growth->fields[i];
    field->peak = field->judged = peaks[slot_of(solver, i)];
    if (field->peak < field->lowest || (is_early && field->lowest == 0)) field->lowest = field->peak;
    field->is_suspect = field->peak > (at_end && growth->was_tested ? TOO_HIGH : SUSPECT_GROWTH) * field->lowest;
    any |= field->is_suspect;
  }
  return any;
}

void watch_growth(stpipe_solver *solver, const double *peaks, bool at_end) {
  struct growth *growth = solver->stepper.growth;
  if (!find_suspects(solver, peaks, at_end)) return;
  growth->present = solver->progress;
  growth->is_interrupted = false;
  bool is_done = ranks_attempt(&solver->ranks, test_growth, solver);
  unpark(solver);
  drop_copy(&growth->spare);
  if (!is_done) {
    forget_history(solver);
    fail_again(&solver->error);
  }
  growth->was_tested = true;
  for (int i = 0; i < growth->count; i++)
    if (growth->fields[i].is_suspect) growth->fields[i].lowest = growth->fields[i].peak;
}
