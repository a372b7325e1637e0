/* The solver's parts, and what the files that implement it share. */
#ifndef RUNTIME_API_SOLVER_H
#define RUNTIME_API_SOLVER_H

#include "runtime/api/caller.h"
#include "runtime/api/hosting.h"
#include "runtime/api/tools.h"
#include "runtime/device/executable.h"
#include "runtime/output/outputs.h"
#include "runtime/problem/options.h"
#include "runtime/problem/source.h"
#include "runtime/stepping/derived.h"
#include "runtime/stepping/inputs.h"
#include "runtime/stepping/stepping.h"

#include <stdatomic.h>

struct stpipe_solver {
  struct error error;
  struct arena lasting, answers, scratch; /* for what the host has said, the last answer it was lent, and one call */
  stpipe_listener *listener;
  void *listener_context;
  bool is_command;
  atomic_bool interrupt;
  double created_at; /* in wall time */
  struct options options;
  struct source source;
  struct caller caller;
  struct ranks ranks;
  LIST(struct binding) bindings;

  /* From here on, all is dropped if loading or starting fails. */
  struct arena arena;
  const char *text; /* the source, with its overrides as comments */
  struct pipeline *pipeline;
  struct device device;
  int cores; /* that are this rank's, and their set if it must keep to them itself */
  const void *own_cores;
  int blocks;      /* in each part */
  struct box halo; /* that the arrays have room for */
  struct cache cache;
  struct workers *workers; /* by device */
  struct store store;
  struct layout adopted; /* a host program's, if it has any elements */
  bool started, diverged;
  bool awake, queued; /* it keeps the workers running; and must go on doing so between calls */

  const struct plan *plan;
  const char *plan_origin; /* "model", "tuned" or "given" */
  plan_list candidates;
  struct executable *step;           /* the plan's, perhaps of several steps */
  struct executable *single_step;    /* for what is left over */
  LIST(struct executable *) helpers; /* one for each of the pipeline's other programs */
  struct progress progress;
  struct outputs outputs;
  struct stepper stepper;
  struct derivation *derivations; /* by field */
  double *monitors;
  struct executable *rates;
  struct executable *tried; /* a step that awaits acceptance, */
  double tried_until;       /* and its end */
  bool first_stage_is_stale;
};

/* api.c */
stpipe_status guarded(stpipe_solver *solver, void (*work)(stpipe_solver *, const void *), const void *argument);
void note(const stpipe_solver *solver, stpipe_note_kind kind, const char *text);

void keep_awake(stpipe_solver *solver, bool awake);

static inline void require(stpipe_solver *solver, bool condition, const char *complaint) {
  if (!condition) fail(&solver->error, FAULT_INPUT, "%s", complaint);
}

/* Drops the pipeline and all that was made of it. */
void forget_run(stpipe_solver *solver);

/* api_describe.c. Loads the pipeline from the source, unless it is loaded. */
void ensure_loaded(stpipe_solver *solver);

/* api_arrays.c */
const struct variable *find_field(stpipe_solver *solver, const char *name);
/* With its shape and strides filled in. It must hold this rank's points of the field. */
stpipe_array check_array(stpipe_solver *solver, const struct variable *field, const stpipe_array *array);
stpipe_array complete_array(stpipe_solver *solver, const stpipe_array *array);
void copy_array(stpipe_solver *solver, const struct variable *field, struct buffer *buffer, const stpipe_array *array,
                bool to_array);

/* placement.c */
void place_run(stpipe_solver *solver);
/* Starts the workers, and gives each its parts. */
void open_store(stpipe_solver *solver);

/* planning.c */
/* Finds the device, and cuts the grid for it. */
void choose_device(stpipe_solver *solver);
struct request step_request(const stpipe_solver *solver);
/* The plans to try, in order: a given one alone, or a tuned one and then the model's. */
plan_list choose_plans(stpipe_solver *solver);
struct plan helper_plan(stpipe_solver *solver, const struct program *program);
const char *tuning_path(stpipe_solver *solver);

/* plan_file.c */
struct plan read_plan(struct arena *arena, const struct request *request, const char *path, const char *json);

/* One plan, or the `trials` of a report of tuning. */
plan_list read_candidates(struct arena *arena, const struct request *request, const char *path, const char *json);

/* startup.c. Until the store is open, arrays can still grow to hold the halos of more plans. */
void allow_for(stpipe_solver *solver, const struct plan *plans, int count);
struct layout solver_layout(const stpipe_solver *solver);
struct module *generate(stpipe_solver *solver, const struct plan *plan);
void compile_all(stpipe_solver *solver, struct module **modules, int count);
/* NULL if the module did not compile or cannot be launched; its `failure` then says why. */
struct executable *load_module(stpipe_solver *solver, struct module *module);
/* After choose_device, everything short of touching output. With `steps` false, the step itself is left unplanned. */
void start_device(stpipe_solver *solver, bool steps);
/* For a program that was not needed at the start. */
struct executable *load_late(stpipe_solver *solver, const struct program *program);
void set_initial_state(stpipe_solver *solver);
/* The initial state, or the one to restart from. */
void set_first_state(stpipe_solver *solver);
void reserve_arrays(stpipe_solver *solver, const struct executable *executable);
void drop_inputs(void *solver);
struct executable *find_helper(const stpipe_solver *solver, const struct program *program);
/* Runs one of the pipeline's programs on the present state, and keeps its results. */
struct executable *run_helper(stpipe_solver *solver, const struct program *program);

/* Recomputes what a step takes over from the one before, if the state has changed since. */
void refresh_first_stage(stpipe_solver *solver);

/* run.c */
void start_run(stpipe_solver *solver);
/* Steps toward a time and a step count, as far as the next output, checkpoint or interrupt. Returns whether the
 * monitors were due. */
bool advance_run(stpipe_solver *solver, double time, int64_t steps);
void update_monitors(stpipe_solver *solver);
bool has_output_times(const struct pipeline *pipeline);

/* measure.c */
struct measurement {
  double seconds; /* for one step */
  double joules;  /* for one step; NaN if there is no meter */
};
struct meter;
/* Runs steps for about `duration`, from the initial state. The meter may be NULL. */
struct measurement measure_steps(stpipe_solver *solver, struct executable *step, double duration,
                                 const struct meter *meter);

/* energy.c. NULL if the device has no readable meter. */
struct meter *meter_open(struct arena *arena, const struct device *device);
const char *meter_name(const struct meter *meter);
double meter_joules(const struct meter *meter);

/* tune.c and bench.c */
void tune(stpipe_solver *solver, struct text *report, bool json);
void bench(stpipe_solver *solver, struct text *report, bool json);

#endif
