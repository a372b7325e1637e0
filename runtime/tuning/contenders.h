/* Plans that are compiled beside a run, and then made ready to take its steps. Every rank makes these calls. */
#ifndef RUNTIME_TUNING_CONTENDERS_H
#define RUNTIME_TUNING_CONTENDERS_H

#include "runtime/stepping/stepping.h"

struct contender {
  const struct plan *plan;
  struct arena *arena; /* of all below; NULL for the plan that the run began with */
  struct module *module;
  struct compilation *compilation; /* on the one rank of each machine that compiles */
  bool is_compiled;                /* or has failed to be */
  struct executable *executable;
  int *buffers_before; /* by grid: the arrays that there were before it was loaded */
};

/* Starts its compiler. */
struct contender *contender_start(struct executor *executor, struct arena *arena, const struct plan *plan,
                                  bool at_low_priority);
/* Sets is_compiled, after waiting up to `seconds` for that. */
void contender_poll(struct executor *executor, struct contender *contender, double seconds);
/* False if it has failed, spills too much to beat `rival`, or needs more arrays than can be spared. */
bool contender_load(struct executor *executor, struct contender *contender, const struct plan *rival);
/* Its plan takes the next steps. If this fails, the old one still does. */
void contender_take_over(struct stepper *stepper, const struct contender *contender);
/* Ends its compiler, or unloads it. None of its tasks may be running. */
void contender_drop(struct executor *executor, struct contender *contender);
/* Frees the arrays that were added for it. */
void contender_return_arrays(struct executor *executor, const struct contender *contender);

#endif
