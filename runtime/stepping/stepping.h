/* Where a run is in time, and how it goes on. */
#ifndef RUNTIME_STEPPING_STEPPING_H
#define RUNTIME_STEPPING_STEPPING_H

#include "include/stpipe.h"
#include "runtime/arrays/state_copy.h"

/* With a constant step, t is base + since_base dt. */
struct moment {
  double t, base;
  int64_t since_base, steps;
};

/* What the step_size program said of the state after some steps. */
struct advice {
  bool is_known;
  int64_t steps;
  double dt, magnitude;
};

struct progress {
  struct moment now, first; /* the first is where this process began */
  double dt;                /* of the next step, or if the state gives it, of the last; 0 while it is unknown */
  struct advice advice;
  bool halves_steps; /* that the state gives, for a replay */
  int64_t rejected, tiny_steps, next_check;
  double checked_at; /* the last time at which the state was seen to be finite */
  double seconds;
  int64_t next_pause; /* the step at which to look up from the stepping */
  int64_t paused_step;
  double paused_at;                            /* in wall time */
  double checkpoint_time, checkpoint_deadline; /* in the run's time, and in wall time */
  bool checkpoint_overdue, finished, stopped_early, interrupted;
};

struct stepper {
  double *clock, *peaks;
  struct interval *bounds;   /* for the search for switches */
  struct held_state *before; /* the step at hand */
  struct growth *growth;
};

/* stepping.c */
void stepper_open(stpipe_solver *solver);
/* Whether no step of about dt is left between t and a time. */
bool is_at(double t, double dt, double time);
bool has_reached(const stpipe_solver *solver, double time);
void choose_first_step(stpipe_solver *solver);
/* Takes one step toward a time, or up to `most` constant ones. If it fails, it has taken none. */
void take_steps(stpipe_solver *solver, double time, int64_t most, bool may_stop);
/* One step of any size, which leaves the run's own time as it is. */
void take_plain_step(stpipe_solver *solver, double t, double dt);
bool should_stop(stpipe_solver *solver);

/* health.c. The largest magnitude of each field, until the next such call. */
const double *measure_peaks(stpipe_solver *solver);
const double *check_finite(stpipe_solver *solver);
/* After the first state has been checked. */
void begin_health_checks(stpipe_solver *solver);
/* Fails if a field is not finite, or has grown because the steps are unstable. */
void check_health(stpipe_solver *solver, bool at_end);

/* growth.c. The first returns whether a field that it watches is zero. */
bool begin_watching_growth(stpipe_solver *solver, const double *peaks);
void watch_growth(stpipe_solver *solver, const double *peaks, bool at_end);
/* A host program has changed the state or the equations, so what came before cannot be replayed. */
void forget_history(stpipe_solver *solver);

#endif
