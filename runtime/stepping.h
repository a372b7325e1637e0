/* Where a run is in time, and how it goes on. */
#ifndef RUNTIME_STEPPING_H
#define RUNTIME_STEPPING_H

#include "include/stpipe.h"

#include <stdbool.h>

/* Where the run is in time. With a constant step, t is base + since_base dt. */
struct moment {
  double t, base;
  int64_t since_base, steps;
};

struct progress {
  struct moment now, first; /* the first is where this process began */
  double dt;                /* of the next step; 0 while it is unknown */
  int64_t rejected, tiny_steps, next_check;
  double checked_at; /* the last time at which the state was seen to be finite */
  double seconds;
  int64_t next_pause; /* the step at which to look up from the stepping */
  int64_t paused_step;
  double paused_at;                            /* in wall time */
  double checkpoint_time, checkpoint_deadline; /* in the run's time, and in wall time */
  bool checkpoint_overdue, finished, stopped_early, interrupted;
};

/* Steps until a time or a step count is reached. */
void step_until(stpipe_solver *solver, double time, int64_t steps);
/* Whether no step of about dt is left between t and a time. */
bool is_at(double t, double dt, double time);
bool has_reached(const stpipe_solver *solver, double time);
void choose_first_step(stpipe_solver *solver);
void check_finite(stpipe_solver *solver);

#endif
