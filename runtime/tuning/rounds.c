/* What a race can afford, and its rounds: the contenders that are compiled together. */
#include "runtime/tuning/race.h"
#include "support/clock.h"

#include <string.h>

enum { WIDEST_ROUND = 12, QUIET_COMPILERS = 2 };
static const double SHORTEST_RUN = 3, FIRST_LOOK = 0.2; /* seconds of stepping */
static const double SHARE_OF_RUN = 0.02, SHARE_OF_GAIN = 0.3;

/* Of the run. An end that the state decides may come soon, and any run may be stopped. */
static double seconds_left(const struct race *race) {
  const struct pipeline *pipeline = race->stepper->pipeline;
  const struct progress *progress = &race->stepper->progress;
  double steps = fmin((double)(pipeline->timing.steps - progress->now.steps),
                      (pipeline->timing.end - progress->now.t) / progress->dt);
  double minutes = pipeline->checkpoint.stop_after_minutes,
         deadline = minutes > 0 ? 60 * minutes -
                                      ranks_largest(ranks_of(race), wall_seconds() - race->stepper->context->created_at)
                                : INFINITY;
  bool is_open = pipeline->stop || steps > 0x1p53;
  return fmin(fmin(steps * race->pace, deadline), race->total.seconds * (is_open                                ? 1
                                                                         : has_constant_step(&pipeline->timing) ? 100
                                                                                                                : 4));
}

/* A little of any run, and some of what tuning has gained for its rest. */
double race_allowance(const struct race *race) {
  if (race->luck) return INFINITY;
  double left = seconds_left(race), gain = fmax(race->speedup - 1, 0);
  return SHARE_OF_RUN * (race->total.seconds + left) + SHARE_OF_GAIN * gain * left - race->lost_seconds;
}

/* Besides the workers, this thread needs one on a GPU. */
static int idle_cores(const struct race *race) {
  const struct executor *executor = executor_of(race);
  int busy = executor->device.machine.gpu ? executor->device.count + 1 : executor->device.threads;
  return race->luck ? 0 : (int)-ranks_largest(ranks_of(race), busy - executor->cores);
}

int round_compilers(const struct race *race) {
  int count = 0;
  for (int i = 0; i < race->round.count; i++) count += !race->round.at[i]->is_compiled;
  return count;
}

/* A few slow compilers may go on into the next round. */
bool round_can_be_filled(const struct race *race) {
  return race->vacancies || (round_compilers(race) == race->round.count && race->round.count <= QUIET_COMPILERS);
}

static void write_record(void *context) {
  struct race *race = context;
  struct executor *executor = executor_of(race);
  struct arena *arena = &executor->context->scratch;
  json_t *plan = plan_json(arena, race->leader->plan);
  set_json(arena, plan, "measured",
           pack_json(arena, "{sO sO}", "cell_steps_per_second",
                     rounded_json(arena, "%.6g", (double)plan_cells(race->leader->plan) / race->pace), "search",
                     record_json(arena, &executor->record)));
  remember_plan(executor, arena, plan);
}

/* A cache that cannot be written is no reason to stop. What suits a host's few steps at a time would mislead others. */
void race_remember(struct race *race) {
  struct context *context = race->stepper->context;
  if (!context->ranks.rank && !race->is_paced_by_host) attempt(&context->error, write_record, race);
  arena_clear(&context->scratch);
}

void race_end(struct race *race) {
  race->is_over = true;
  for (int i = 0; i < race->round.count; i++) contender_drop(executor_of(race), race->round.at[i]);
  race->round.count = 0;
}

static void open_race(struct race *race) {
  struct executor *executor = executor_of(race);
  race->arena = arena_child(&executor->context->arena);
  race->leader = NEW(race->arena, struct contender, 1);
  *race->leader = (struct contender){executor->plan, .executable = executor->step};
  race->candidates = candidates_new(race->arena, executor);
  race->speedup = 1;
}

static const struct plan *next_candidate(struct race *race) {
  struct candidates *candidates = race->candidates;
  double search_seconds = ranks_largest(ranks_of(race), executor_of(race)->search_seconds);
  if (!candidates->is_wide && race_allowance(race) > 4 * search_seconds) candidates_widen(candidates);
  return candidates_draw(candidates);
}

static bool can_afford_round(const struct race *race) {
  const double least_compile = 0.3;
  double compiling = fmax(executor_of(race)->record.compile_seconds, least_compile);
  return race->luck ||
         (race->steady.seconds >= FIRST_LOOK && race->total.seconds + seconds_left(race) >= SHORTEST_RUN &&
          seconds_left(race) > compiling && race_allowance(race) > (race->waits ? compiling : 0));
}

static void open_round(struct race *race) {
  int idle = idle_cores(race), all = (int)-ranks_largest(ranks_of(race), -available_cores());
  race->waits = idle <= 0;
  if (!can_afford_round(race)) return;
  if (!race->candidates) open_race(race);
  candidates_learn(race->candidates, race->leader->plan, race->pace, true);
  race->compile_began = race->total.seconds;
  race->vacancies = GREATER(LESSER(race->waits ? all : idle, WIDEST_ROUND) - race->round.count, 0);
  race->lost_before = race->lost_seconds;
}

static void run_out_of_candidates(struct race *race) {
  race->vacancies = 0;
  if (race->round.count || !race->candidates->is_wide) return;
  executor_of(race)->record.is_settled = race->is_over = true;
  race_remember(race);
}

/* Writing a heavy plan's kernels takes hundredths of a second, so a pause starts only about as many as the workers'
 * queue can hide. */
static bool must_resume(const struct race *race, double paused_at) {
  const double longest = 0.03;
  if (race->luck) return race->luck & 1;
  return !race->waits && ranks_largest(ranks_of(race), wall_seconds() - paused_at) > longest;
}

void round_fill(void *context) {
  struct race *race = context;
  double start = wall_seconds();
  if (!race->vacancies) open_round(race);
  /* As much as the contenders have cost is left for timing them, or it would be spent in vain. */
  if (race->vacancies && race->lost_seconds - race->lost_before > race_allowance(race)) race->vacancies = 0;
  race->has_chores |= race->vacancies > 0;
  while (race->vacancies) {
    const struct plan *plan = next_candidate(race);
    if (!plan) {
      run_out_of_candidates(race);
      return;
    }
    APPEND(race->arena, race->round, contender_start(executor_of(race), race->arena, plan, !race->waits));
    race->vacancies--;
    if (must_resume(race, start)) return;
  }
}

static void drop_unfinished(struct race *race) {
  for (int i = race->round.count - 1; i >= 0; i--) {
    if (race->round.at[i]->is_compiled) continue;
    contender_drop(executor_of(race), race->round.at[i]);
    race->round.at[i] = race->round.at[--race->round.count];
  }
}

/* Lets the compilers have the workers' cores. A round that the run could not wait for tells the next to expect longer.
 */
static void wait_for_round(struct race *race) {
  const double slice = 0.02;
  struct executor *executor = executor_of(race);
  double start = wall_seconds(), waited = 0, most = race_allowance(race);
  keep_awake(executor, executor->queued);
  for (int i = 0; round_compilers(race) && waited < most; i = (i + 1) % race->round.count) {
    contender_poll(executor, race->round.at[i], slice);
    waited = ranks_largest(ranks_of(race), wall_seconds() - start);
    if (ranks_largest(ranks_of(race), executor->context->interrupt) > 0) break;
  }
  keep_awake(executor, true);
  race->has_chores = true;
  executor->record.compile_seconds = waited;
  if (!round_compilers(race)) return;
  executor->record.compile_seconds *= 2;
  drop_unfinished(race);
  race_remember(race);
}

void round_poll(struct race *race) {
  int before = round_compilers(race);
  if (before && race->waits) wait_for_round(race);
  for (int i = 0; i < race->round.count; i++) contender_poll(executor_of(race), race->round.at[i], 0);
  if (!race->waits && before > QUIET_COMPILERS && round_compilers(race) <= QUIET_COMPILERS)
    executor_of(race)->record.compile_seconds = race->total.seconds - race->compile_began;
}

/* Compilers disturb the clock, so most of a round must have ended. */
struct contender *round_take(struct race *race) {
  if (race->vacancies || round_compilers(race) > QUIET_COMPILERS) return NULL;
  for (int i = 0; i < race->round.count; i++) {
    struct contender *contender = race->round.at[i];
    if (!contender->is_compiled) continue;
    memmove(&race->round.at[i], &race->round.at[i + 1], (--race->round.count - i) * sizeof(struct contender *));
    return contender;
  }
  return NULL;
}
