/* Which plans to time, and in what order. */
#ifndef RUNTIME_TUNING_CANDIDATES_H
#define RUNTIME_TUNING_CANDIDATES_H

#include "runtime/device/executor.h"

struct queue {
  plan_list plans;
  int next;
};

struct candidates {
  struct arena *arena;
  struct executor *executor;
  struct request request;
  struct table seen;   /* by plan_key */
  struct queue unlike; /* the model's own list */
  bool is_wide;        /* it holds several tilings of each cut */
  /* The fastest plan, and the fastest that is cut or shared in another way. */
  struct favourite {
    const struct plan *plan;
    double seconds;
    struct queue neighbours;
    bool has_neighbours;
  } best, other;
  int drawn;
};

/* Identifies a plan's choices, whatever was predicted of it. */
uint64_t plan_key(struct arena *arena, const struct plan *plan);
/* Adds the key, and returns whether it was new. */
bool is_first_sight(struct table *seen, uint64_t key);
/* Several tilings of each cut. Different cuts come before small variations of one. */
plan_list promising_plans(struct arena *arena, struct request request);
/* In the order in which a run tries them. */
plan_list promising_neighbours(struct arena *arena, const struct request *request, const struct plan *plan);

/* They begin with those that the run might have started on, less those that earlier runs have timed. */
struct candidates *candidates_new(struct arena *arena, struct executor *executor);
/* This costs another search of the scheduler's. */
void candidates_widen(struct candidates *candidates);
/* NULL once none is left. */
const struct plan *candidates_draw(struct candidates *candidates);
/* Takes a plan's measured seconds for a step. */
void candidates_learn(struct candidates *candidates, const struct plan *plan, double seconds, bool leads);

#endif
