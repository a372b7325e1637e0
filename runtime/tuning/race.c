#include "runtime/tuning/race.h"
#include "support/clock.h"
#include "support/random.h"

#include <stdlib.h>

enum { MOST_FAILURES = 8, SHORT_STRETCH = 64 };

static int64_t steps_tried(const struct race *race) {
  return race->stepper->progress.now.steps + race->stepper->progress.rejected;
}

void race_start_watch(struct race *race) {
  race->started_at = wall_seconds();
  race->started_step = steps_tried(race);
}

void race_stop_watch(struct race *race) {
  store_wait(race->stepper->store);
  race->lap.seconds += wall_seconds() - race->started_at;
  race->lap.steps += steps_tried(race) - race->started_step;
  race->lap.starts++;
  race_start_watch(race);
}

static void add_stint(struct stint *sum, const struct stint *stint) {
  *sum = (struct stint){sum->seconds + stint->seconds, .steps = sum->steps + stint->steps};
}

double race_steady_pace(const struct race *race) {
  struct stint stint = race->steady;
  if (race->kind == LAP_ORDINARY && !race->has_chores) add_stint(&stint, &race->lap);
  if (!stint.steps) stint = race->total;
  return stint.steps ? stint.seconds / (double)stint.steps : NAN;
}

/* In [0, 1). */
static double draw_luck(struct race *race) { return (double)((race->luck = st_mix(race->luck)) >> 11) * 0x1p-53; }

static void mark_tried(struct race *race, const struct plan *plan) {
  struct executor *executor = executor_of(race);
  APPEND(&executor->context->arena, executor->record.tried, plan_key(race->arena, plan));
}

/* A plan that failed is passed over in silence, and a later run may try it again. */
static void call_challenger(struct race *race) {
  struct executor *executor = executor_of(race);
  for (struct contender *contender; !race->challenger && (contender = round_take(race));) {
    race->has_chores = true;
    if (contender_load(executor, contender, race->leader->plan)) {
      race->challenger = contender;
      race->failures = 0;
      return;
    }
    bool has_failed = ranks_largest(ranks_of(race), contender->module->failure != NULL) > 0;
    if (!has_failed && !contender->executable) mark_tried(race, contender->plan);
    contender_return_arrays(executor, contender);
    contender_drop(executor, contender);
    if (has_failed && ++race->failures == MOST_FAILURES) race_end(race);
  }
}

static void dismiss_challenger(struct race *race, double pace) {
  contender_take_over(race->stepper, race->leader);
  struct contender *loser = race->challenger;
  race->challenger = NULL;
  contender_return_arrays(executor_of(race), loser);
  contender_drop(executor_of(race), loser);
  candidates_learn(race->candidates, loser->plan, pace, false);
  mark_tried(race, loser->plan);
}

static void crown_challenger(struct race *race, double pace) {
  struct executor *executor = executor_of(race);
  struct context *context = executor->context;
  struct contender *former = race->leader;
  race->leader = race->challenger;
  race->challenger = NULL;
  executor->plan = race->leader->plan;
  executor->plan_origin = "tuned";
  contender_drop(executor, former);
  candidates_learn(race->candidates, executor->plan, pace, true);
  mark_tried(race, former->plan);
  note(context, context->options.notes_pauses ? TOOL_PROGRESS : STPIPE_DETAIL,
       format(race->arena, "from step %lld, a plan that is %.0f%% faster: %s",
              (long long)race->stepper->progress.now.steps, 100 * (race->pace / pace - 1),
              plan_summary(race->arena, executor->plan)));
  race->speedup *= race->pace / pace;
  race->pace = pace;
  race->steady = race->lap;
}

/* Returns the kind of the next lap, or LAP_ORDINARY once the challenge is decided. */
static enum lap_kind judge_lap(struct race *race, double pace) {
  const double margin = executor_of(race)->device.machine.gpu ? 1.01 : 1.03;
  if (race->kind == LAP_WARM_UP) return LAP_TRIAL;
  if (race->kind == LAP_DEFENCE) return LAP_REMATCH;
  if (race->kind == LAP_TRIAL && pace < margin * race->pace) return LAP_DEFENCE;
  bool wins = race->kind == LAP_REMATCH && pace * margin < race->pace;
  (wins ? crown_challenger : dismiss_challenger)(race, pace);
  race->has_chores = true;
  race_remember(race);
  return LAP_ORDINARY;
}

static void choose_next_lap(void *context) {
  struct race *race = context;
  race->kind = race->challenger ? judge_lap(race, race->lap.seconds / (double)race->lap.steps) : LAP_ORDINARY;
  if (race->kind == LAP_ORDINARY) {
    round_poll(race);
    if (race_allowance(race) > 0 || race->waits) call_challenger(race);
    if (race->challenger) race->kind = LAP_WARM_UP;
  }
  if (race->challenger) contender_take_over(race->stepper, race->kind == LAP_DEFENCE ? race->leader : race->challenger);
}

/* Whatever has gone wrong, the run goes on under the plan that has the steps. */
static void try_or_retire(struct race *race, void (*work)(void *)) {
  if (race->is_over || ranks_attempt(ranks_of(race), work, race)) return;
  race_end(race);
  race->kind = LAP_ORDINARY;
  race->challenger = NULL;
  executor_of(race)->plan = executor_of(race)->step->module->plan;
}

/* Whole groups, and where outputs are frequent, whole stretches between them. */
static int64_t lap_steps(struct race *race) {
  const struct executor *executor = executor_of(race);
  int64_t group = executor->step->program->steps, stretch = steps_between_outputs(executor->pipeline);
  if (race->luck) return 1 + (int64_t)(draw_luck(race) * 1.5 * (double)group);
  if (race->kind == LAP_ORDINARY) return 0;
  if (race->kind == LAP_WARM_UP) return group;
  double seconds = (executor->device.machine.gpu ? 0.015 : 0.04) * (race->kind == LAP_TRIAL ? 1 : 3);
  return round_up((int64_t)ceil(seconds / race->pace), stretch < SHORT_STRETCH ? stretch : group);
}

static void book_lap(struct race *race) {
  struct stint *lap = &race->lap;
  if (!race->is_over) lap->seconds = ranks_largest(ranks_of(race), lap->seconds);
  if (race->luck) lap->seconds = (double)lap->steps * (race->pace ? race->pace : 1) * (0.7 + 0.4 * draw_luck(race));
  bool is_first = !race->total.steps;
  add_stint(&race->total, lap);
  if (race->has_chores || (race->kind != LAP_ORDINARY && race->kind != LAP_DEFENCE)) {
    race->lost_seconds += lap->seconds - (double)lap->steps * race->pace;
    return;
  }
  race->pace = lap->seconds / (double)lap->steps;
  if (!is_first) add_stint(&race->steady, lap);
  int64_t stretch = LESSER(steps_between_outputs(race->stepper->pipeline), SHORT_STRETCH);
  race->is_paced_by_host |= lap->starts > 8 && 2 * lap->steps < lap->starts * stretch;
}

static void begin(struct race *race) {
  const struct executor *executor = executor_of(race);
  const char *seed = getenv("STPIPE_TUNE_SEED");
  race->is_over = !may_tune(executor) || !executor->plan->groups.count || executor->record.is_settled;
  race->luck = seed && !race->is_over ? st_mix(hash_string(0, seed)) : 0;
  ranks_share(ranks_of(race), &race->luck, sizeof race->luck);
}

/* A round is filled before the wait, so that a GPU works through its queue meanwhile. */
int64_t race_pause(struct race *race) {
  if (!race->total.steps) begin(race);
  else if (race->kind == LAP_ORDINARY && round_can_be_filled(race)) try_or_retire(race, round_fill);
  race_stop_watch(race);
  if (!race->lap.steps) return 0;
  book_lap(race);
  race->has_chores = false;
  try_or_retire(race, choose_next_lap);
  race->lap = (struct stint){0};
  return race->is_over ? 0 : lap_steps(race);
}
