/* Where a run is in time, and how it goes on. */
#ifndef RUNTIME_STEPPING_STEPPING_H
#define RUNTIME_STEPPING_STEPPING_H

#include "runtime/arrays/state_copy.h"
#include "runtime/device/executor.h"
#include "runtime/problem/source.h"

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

/* When a frame is next due: at a time, or after some steps. */
struct due {
  double time;
  int64_t step;
};

struct recorded_step {
  struct moment before, after;
};

struct progress {
  struct moment now, first; /* the first is where this process began */
  double dt;                /* of the next step, or if the state gives it, of the last; 0 while it is unknown */
  struct advice advice;
  bool halves_steps; /* that the state gives, for a replay */
  bool is_recording; /* the steps keep receivers' samples, */
  int rows;          /* of which this many rows wait to be written */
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
  struct context *context;
  const struct source *source;
  const struct pipeline *pipeline;
  struct executor *executor;
  struct store *store;

  struct progress progress;
  struct setting *restored;       /* the text of the checkpoint that the run goes on from, or NULL */
  struct derivation *derivations; /* by field */
  bool first_stage_is_stale;
  double *monitors;
  double *clock, *peaks;
  bool holds_switches;       /* in the step at hand */
  struct interval *bounds;   /* for the search for switches */
  struct held_state *before; /* the step at hand */
  struct growth *growth;
  struct recorded_step *recorded; /* by row, from row 1 of the traces on */
};

/* state.c */
void set_initial_state(struct stepper *stepper);
/* The initial state, or the one to restart from. */
void set_first_state(struct stepper *stepper);
void drop_inputs(void *stepper);
/* Runs one of the pipeline's programs on the present state, and keeps its results. */
struct executable *run_helper(struct stepper *stepper, const struct program *program);
/* Recomputes what a step takes over from the one before, if the state has changed since. */
void refresh_first_stage(struct stepper *stepper);
void update_monitors(struct stepper *stepper);

/* restart.c */
void print_state(struct text *text, const struct stepper *stepper);
/* Reads and checks the text of the checkpoint to restart from. */
void open_checkpoint(struct stepper *stepper);
struct moment restored_moment(const struct stepper *stepper);
void restore_state(struct stepper *stepper);
int64_t stored_count(const struct setting *group, const char *name);

/* stepping.c */
void stepper_open(struct stepper *stepper);
/* Whether no step of about dt is left between t and a time. */
bool is_at(double t, double dt, double time);
bool reaches(const struct stepper *stepper, double t, double time);
bool has_reached(const struct stepper *stepper, double time);
void choose_first_step(struct stepper *stepper);
/* Takes one step toward a time, or up to `most` constant ones. If it fails, it has taken none. */
void take_steps(struct stepper *stepper, double time, int64_t most, bool may_stop);
/* One step of any size, which leaves the run's own time as it is. */
void take_plain_step(struct stepper *stepper, double t, double dt);
bool should_stop(struct stepper *stepper);

/* frames.c. The first time after t that is a whole number of intervals from the start. */
double next_multiple(const struct stepper *stepper, double t, double interval);
struct due next_frame(const struct stepper *stepper, const struct output *output, struct moment now);
bool has_fallen_due(const struct stepper *stepper, struct due due, struct moment now);
bool is_recorded(const struct stepper *stepper, const struct output *output);
/* The first frame of any output that is. */
struct due next_recording(const struct stepper *stepper, struct moment now);
/* Whether the rows must be written before more steps are taken. */
bool needs_rows(const struct stepper *stepper);

/* health.c. The largest magnitude of each field, until the next such call. */
const double *measure_peaks(struct stepper *stepper);
const double *check_finite(struct stepper *stepper);
/* After the first state has been checked. */
void begin_health_checks(struct stepper *stepper);
/* Fails if a field is not finite, or has grown because the steps are unstable. */
void check_health(struct stepper *stepper, bool at_end);

/* growth.c. The first returns whether a field that it watches is zero, but for rounding. */
bool begin_watching_growth(struct stepper *stepper, const double *peaks);
void watch_growth(struct stepper *stepper, const double *peaks, bool at_end);
/* A host program has changed the state or the equations, so what came before cannot be replayed. */
void forget_history(struct stepper *stepper);

#endif
