/* Tells an instability from true growth, for a run that stays finite. Shorter steps repeat true growth, but they cure
 * an instability or, if they are still too long, change it beyond recognition. So once a field has grown a
 * thousandfold, one step is compared with two half steps, and if those differ the run is replayed with halved steps.
 * All of it works on the state's own arrays, which wait in the host's memory meanwhile. */
#include "pipelines/graph/system.h"
#include "runtime/stepping/stepping.h"

#include <inttypes.h>

static const double SUSPECT_GROWTH = 1000, TOO_HIGH = 100, FAR_WORSE = 1000;
/* These are fractions of the peak. */
static const double GENTLE_CHANGE = 1e-2, GENTLE_BEND = 1e-4, TELLING_DIFFERENCE = 1e-3, GROSS_DIFFERENCE = 0.5;
static const double NEAR_THE_END = 0.02; /* of the run */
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
  bool was_tested, has_stepped, has_no_verdict;
};

static int slot_of(const struct stepper *stepper, int field) { return stepper->pipeline->step->results.at[field].slot; }

/* What a projection leaves of a component that began as 0. Growth from there would make each such flow suspect. */
static double noise_level(const struct stepper *stepper, const double *peaks) {
  double largest = 0;
  for (int i = 0; i < stepper->growth->count; i++) largest = fmax(largest, peaks[slot_of(stepper, i)]);
  return has_solves(stepper->pipeline->initial) ? largest * (stepper->store->domain->single ? 1e-5 : 1e-13) : 0;
}

bool begin_watching_growth(struct stepper *stepper, const double *peaks) {
  struct arena *arena = &stepper->context->arena;
  const struct timing *timing = &stepper->pipeline->timing;
  int count = timing->only_rates && !timing->adaptive ? stepper->pipeline->step->results.count : 0;
  while (count && slot_of(stepper, count - 1) >= stepper->pipeline->fields.count) count--; /* averages' integrals */
  struct growth *growth = stepper->growth = NEW(arena, struct growth, 1);
  *growth = (struct growth){NEW(arena, struct field_growth, count), count,
                            held_state_new(arena, stepper->store),  .base.arena = arena_child(arena),
                            .spare.arena = arena_child(arena),      .at_base = stepper->progress};
  bool any_is_zero = false;
  double noise = noise_level(stepper, peaks);
  for (int i = 0; i < count; i++) {
    struct field_growth *field = &growth->fields[i];
    field->first = peaks[slot_of(stepper, i)];
    field->lowest = field->first > noise ? field->first : 0;
    any_is_zero |= field->lowest == 0;
  }
  return any_is_zero;
}

static void drop_copy(struct copy_in_arena *copy) {
  arena_clear(copy->arena);
  copy->copy = NULL;
}

void forget_history(struct stepper *stepper) {
  struct growth *growth = stepper->growth;
  if (!growth) return;
  drop_copy(&growth->base);
  growth->base_is_lost = true;
}

/* Trial steps go backward from the present where they would otherwise pass the end. */
static double trial_time(const struct stepper *stepper) {
  const struct progress *present = &stepper->growth->present;
  const struct timing *timing = &stepper->pipeline->timing;
  return fmax(fmin(present->now.t, timing->end - present->dt), timing->start);
}

static double trial_step(const struct stepper *stepper) {
  return fmin(stepper->growth->present.dt, stepper->pipeline->timing.end - trial_time(stepper));
}

static const double *peaks_after(struct stepper *stepper, double dt) {
  take_plain_step(stepper, trial_time(stepper), dt);
  const double *peaks = measure_peaks(stepper);
  return_to_state(stepper->growth->held);
  return peaks;
}

/* Most true growth is cleared here, with no copy: half a step takes its peak half as far as a whole one does. */
static bool grows_gently(struct stepper *stepper) {
  struct growth *growth = stepper->growth;
  hold_state(growth->held);
  const double *peaks = peaks_after(stepper, trial_step(stepper));
  for (int i = 0; i < growth->count; i++) growth->fields[i].last = peaks[slot_of(stepper, i)];
  peaks = peaks_after(stepper, trial_step(stepper) / 2);
  release_state(growth->held);
  for (int i = 0; i < growth->count; i++) {
    const struct field_growth *field = &growth->fields[i];
    double change = field->last - field->peak, bend = change - 2 * (peaks[slot_of(stepper, i)] - field->peak);
    if (field->is_suspect && !(fabs(change) < GENTLE_CHANGE * field->peak && fabs(bend) < GENTLE_BEND * field->peak))
      return false;
  }
  return true;
}

/* Trades the arrays' contents for the copy's, through the arrays that a step would write. At every moment the present
 * state is either parked or held. */
static void exchange(struct stepper *stepper, struct state_copy *copy) {
  struct growth *growth = stepper->growth;
  bool brings_present = growth->parked == copy;
  struct held_state *leaving = brings_present ? stepper->before : growth->held;
  hold_state(leaving);
  load_state(copy);
  if (brings_present) hold_state(growth->held);
  growth->parked = NULL;
  save_slots(copy, leaving->slots);
  if (!brings_present) growth->parked = copy;
  release_state(leaving);
}

static void park(struct stepper *stepper, struct state_copy *copy) {
  save_slots(copy, stepper->store->slots);
  stepper->growth->parked = copy;
}

static void unpark(struct stepper *stepper) {
  struct growth *growth = stepper->growth;
  return_to_state(growth->held);
  release_state(growth->held);
  release_state(stepper->before);
  stepper->progress = growth->present;
  if (growth->parked) load_state(growth->parked);
  growth->parked = NULL;
}

static bool halved_step_differs(struct stepper *stepper, struct state_copy *copy) {
  struct growth *growth = stepper->growth;
  double t = trial_time(stepper), dt = trial_step(stepper);
  park(stepper, copy);
  take_plain_step(stepper, t, dt / 2);
  take_plain_step(stepper, t + dt / 2, dt / 2);
  exchange(stepper, copy);
  take_plain_step(stepper, t, dt);
  bool differs = false;
  for (int i = 0; i < growth->count; i++) {
    struct field_growth *field = &growth->fields[i];
    field->difference = field->is_suspect ? largest_difference(copy, i) / field->peak : 0;
    differs |= field->difference >= TELLING_DIFFERENCE;
  }
  unpark(stepper);
  return differs;
}

/* Returns whether the replay is still finite. */
static bool sample_replay(struct stepper *stepper) {
  struct growth *growth = stepper->growth;
  const double *peaks = measure_peaks(stepper);
  bool is_finite = true;
  for (int i = 0; i < growth->count; i++) is_finite &= isfinite(peaks[slot_of(stepper, i)]) != 0;
  for (int i = 0; i < growth->count; i++) {
    growth->fields[i].last = is_finite ? peaks[slot_of(stepper, i)] : INFINITY;
    growth->fields[i].highest = fmax(growth->fields[i].highest, growth->fields[i].last);
  }
  return is_finite;
}

/* A blow-up that is meant to end the run does so in the replay too, at much the same time. */
static bool stops_alike(struct stepper *stepper) {
  const struct progress *present = &stepper->growth->present;
  return present->stopped_early &&
         present->now.t - stepper->progress.now.t < NEAR_THE_END * (present->now.t - present->first.t) &&
         should_stop(stepper);
}

static void step_to_present(void *context) {
  struct stepper *stepper = context;
  struct growth *growth = stepper->growth;
  const struct moment *now = &stepper->progress.now, *present = &growth->present.now;
  int64_t stride = LESSER(2 * (present->steps - now->steps) / REPLAY_SAMPLES + 1, MOST_UNSAMPLED_STEPS);
  while (sample_replay(stepper) && !has_reached(stepper, present->t) && !growth->has_no_verdict) {
    for (int64_t until = now->steps + stride; now->steps < until && !has_reached(stepper, present->t);) {
      take_steps(stepper, present->t, growth->present.stopped_early ? 1 : until - now->steps, false);
      if ((growth->has_no_verdict = stops_alike(stepper))) return;
    }
    growth->has_no_verdict = ranks_largest(&stepper->context->ranks, stepper->context->interrupt) > 0;
  }
}

/* Takes the arrays' contents from the base's time to the present. A collapsing step counts as not finite. */
static void replay(struct stepper *stepper, bool halved) {
  struct growth *growth = stepper->growth;
  struct moment base = growth->at_base.now;
  stepper->progress = (struct progress){
      .now = {base.t, base.t, 0, base.steps}, .dt = growth->present.dt / (halved ? 2 : 1), .halves_steps = halved};
  for (int i = 0; i < growth->count; i++) growth->fields[i].highest = 0;
  if (ranks_attempt(&stepper->context->ranks, step_to_present, stepper)) return;
  if (stepper->context->error.fault != FAULT_SOLUTION) fail_again(&stepper->context->error);
  for (int i = 0; i < growth->count; i++) growth->fields[i].highest = growth->fields[i].last = INFINITY;
}

static void set_first_state_again(void *stepper) { set_first_state(stepper); }

/* Its files may be gone or replaced by now. The fields that never change keep their arrays. */
static bool return_to_start(struct stepper *stepper) {
  struct growth *growth = stepper->growth;
  hold_state(growth->held);
  for (int i = 0; i < growth->count; i++) release_slot(growth->held, slot_of(stepper, i));
  bool is_same = ranks_attempt(&stepper->context->ranks, set_first_state_again, stepper) &&
                 stepper->progress.now.steps == growth->at_base.now.steps;
  return_to_state(growth->held);
  release_state(growth->held);
  for (int i = 0; i < growth->count && is_same; i++)
    is_same = stepper->peaks[slot_of(stepper, i)] == growth->fields[i].first;
  return is_same;
}

/* With no earlier state, the present one goes through the same stretch of time again, once with whole steps. */
static void grow_further(struct stepper *stepper) {
  struct growth *growth = stepper->growth;
  load_state(growth->parked);
  replay(stepper, false);
  for (int i = 0; i < growth->count; i++) growth->fields[i].judged = growth->fields[i].last;
  load_state(growth->parked);
}

static void judge(struct stepper *stepper, int index) {
  const struct growth *growth = stepper->growth;
  const struct field_growth *field = &growth->fields[index];
  bool is_cured = field->judged > TOO_HIGH * field->highest,
       is_worse = field->difference > GROSS_DIFFERENCE && field->last >= FAR_WORSE * field->judged;
  if (field->is_suspect && (is_cured || is_worse))
    fail(&stepper->context->error, FAULT_SOLUTION,
         "the run is unstable: the field '%s' has grown to %.3g by t = %.9g (step %" PRId64
         "), and with steps half as long it %s. Take a %ssmaller dt",
         stepper->pipeline->fields.at[slot_of(stepper, index)].name, field->peak, growth->present.now.t,
         growth->present.now.steps, is_cured ? "stays far lower" : "grows far more", is_cured ? "" : "much ");
}

/* The present state becomes the next replay's base, unless it is unstable. */
static void replay_and_judge(struct stepper *stepper) {
  struct growth *growth = stepper->growth;
  bool has_base = growth->base.copy, is_lost = growth->base_is_lost;
  struct copy_in_arena *parking = has_base ? &growth->base : &growth->spare;
  growth->base_is_lost = true;
  (has_base ? exchange : park)(stepper, parking->copy);
  if (!has_base && (is_lost || !return_to_start(stepper))) grow_further(stepper);
  replay(stepper, true);
  unpark(stepper);
  for (int i = 0; i < growth->count && !growth->has_no_verdict; i++) judge(stepper, i);
  struct copy_in_arena old = growth->base;
  growth->base = *parking;
  *parking = old;
  growth->at_base = growth->present;
}

static void make_spare(void *context) {
  struct stepper *stepper = context;
  struct copy_in_arena *spare = &stepper->growth->spare;
  spare->copy = state_copy_new(spare->arena, stepper->store, stepper->pipeline->step);
}

static void test_growth(void *context) {
  struct stepper *stepper = context;
  struct growth *growth = stepper->growth;
  if (grows_gently(stepper)) return;
  if (!ranks_attempt(&stepper->context->ranks, make_spare, stepper)) {
    note(stepper->context, STPIPE_WARNING,
         "a field has grown a thousandfold, and the host has no room to test its stability");
    return;
  }
  if (!halved_step_differs(stepper, growth->spare.copy)) return;
  if (growth->base.copy) drop_copy(&growth->spare);
  replay_and_judge(stepper);
}

/* At the end, anything that a replay could condemn is suspect. */
static bool find_suspects(struct stepper *stepper, const double *peaks, bool at_end) {
  struct growth *growth = stepper->growth;
  bool any = false, is_early = !growth->has_stepped && !at_end;
  growth->has_stepped = stepper->progress.now.steps > stepper->progress.first.steps;
  for (int i = 0; i < growth->count; i++) {
    struct field_growth *field = &growth->fields[i];
    field->peak = field->judged = peaks[slot_of(stepper, i)];
    if (field->peak < field->lowest || (is_early && field->lowest == 0)) field->lowest = field->peak;
    field->is_suspect = field->peak > (at_end && growth->was_tested ? TOO_HIGH : SUSPECT_GROWTH) * field->lowest;
    field->is_suspect &= stepper->pipeline->rate_slots[slot_of(stepper, i)] != 0; /* a lagged pressure may be noise */
    any |= field->is_suspect;
  }
  return any;
}

void watch_growth(struct stepper *stepper, const double *peaks, bool at_end) {
  struct growth *growth = stepper->growth;
  if (!find_suspects(stepper, peaks, at_end)) return;
  growth->present = stepper->progress;
  growth->has_no_verdict = false;
  bool is_done = ranks_attempt(&stepper->context->ranks, test_growth, stepper);
  unpark(stepper);
  drop_copy(&growth->spare);
  if (!is_done) {
    forget_history(stepper);
    fail_again(&stepper->context->error);
  }
  growth->was_tested = true;
  for (int i = 0; i < growth->count; i++)
    if (growth->fields[i].is_suspect) growth->fields[i].lowest = growth->fields[i].peak;
}
