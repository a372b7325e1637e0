/* Tuning while running. Every plan gives the same bits, so other plans can be timed on a run's real steps.
 *
 * The steps between two pauses are a lap. The leader takes the ordinary laps, while a round of contenders compiles.
 * Each of them then takes a lap to warm up and one that is timed. If that beats the leader's, both take a longer one,
 * and the winner leads. */
#ifndef RUNTIME_TUNING_RACE_H
#define RUNTIME_TUNING_RACE_H

#include "runtime/tuning/candidates.h"
#include "runtime/tuning/contenders.h"

enum lap_kind { LAP_ORDINARY, LAP_WARM_UP, LAP_TRIAL, LAP_DEFENCE, LAP_REMATCH };

/* Stepping alone, without outputs or checks. Rejected steps count as steps. */
struct stint {
  double seconds;
  int64_t steps;
  int starts; /* how often the stopwatch was started */
};

struct race {
  struct stepper *stepper;
  double started_at; /* the stopwatch, in wall time */
  int64_t started_step;
  enum lap_kind kind;
  bool has_chores; /* the lap also paid for preparing or dropping a plan */
  struct stint lap, total;
  struct stint steady; /* the leader's undisturbed laps */

  bool is_over, is_paced_by_host;
  struct arena *arena;
  struct candidates *candidates;
  LIST(struct contender *) round;
  int vacancies;      /* in a round that is still being filled */
  double lost_before; /* it was opened */
  struct contender *leader, *challenger;
  double pace, speedup; /* the leader's seconds for a step, and its gain over the first one */
  double lost_seconds;  /* against a run of the leaders alone */
  double compile_began; /* of the round, in seconds of stepping */
  bool waits;           /* for its compilers, since no core is idle */
  int failures;         /* in a row */
  uint64_t luck;        /* 0, or with STPIPE_TUNE_SEED what stands in for the clock */
};

/* Around all stepping. Stopping waits for the tasks. */
void race_start_watch(struct race *race);
void race_stop_watch(struct race *race);

/* Ends a lap, and waits for its tasks. Another plan may take the next lap, whose steps it returns; 0 leaves them open.
 */
int64_t race_pause(struct race *race);

/* The leader's seconds for a step; NaN if none was taken. */
double race_steady_pace(const struct race *race);

static inline struct executor *executor_of(const struct race *race) { return race->stepper->executor; }
static inline struct ranks *ranks_of(const struct race *race) { return &race->stepper->context->ranks; }

/* rounds.c, for race.c. The seconds that may still be lost. */
double race_allowance(const struct race *race);
/* Writes the tuning file. */
void race_remember(struct race *race);
void race_end(struct race *race);
/* Whether the round has vacancies, or is over. */
bool round_can_be_filled(const struct race *race);
/* Starts more contenders, in a new round if need be and if the run can afford one. */
void round_fill(void *race);
void round_poll(struct race *race);
int round_compilers(const struct race *race);
/* Removes a contender that is ready to be timed, or returns NULL. */
struct contender *round_take(struct race *race);

#endif
