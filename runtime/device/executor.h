/* The device's side of a run: its workers and arrays, and the plans and kernels that run there. */
#ifndef RUNTIME_DEVICE_EXECUTOR_H
#define RUNTIME_DEVICE_EXECUTOR_H

#include "pipelines/graph/system.h"
#include "runtime/device/executable.h"
#include "runtime/problem/context.h"

/* How far tuning has come for this problem, in this run and earlier ones. */
struct search_record {
  LIST(uint64_t) tried; /* the keys of plans that have lost */
  bool is_settled;
  double compile_seconds; /* that a round of plans took; 0 if it is unknown */
};

struct executor {
  struct context *context;
  const struct pipeline *pipeline;
  bool has_bound_arrays; /* a host program's, on which it takes one step at a time */

  struct device device;
  int hosts_gpu; /* that the calling thread was on as the call began, or -1 */
  int cores;     /* that are this rank's, and their set if it must keep to them itself */
  const void *own_cores;
  int blocks; /* in each part */
  struct cache cache;
  struct workers *workers; /* by device */
  struct store store;
  bool awake, queued; /* it keeps the workers running; and must go on doing so between calls */

  const struct plan *plan;
  const char *plan_origin; /* "model", "tuned", "tuned at another size" or "given" */
  plan_list candidates;
  double search_seconds; /* that finding them took */
  struct search_record record;
  struct executable *step;           /* the plan's, perhaps of several steps */
  struct executable *single_step;    /* for what is left over */
  LIST(struct executable *) helpers; /* for the pipeline's other programs, and those of its systems */
  struct solve **solves;             /* by system; NULL until one is solved */

  double compile_wait; /* in seconds, so far */
  bool has_shown_wait;
};

/* gpus.c. All ranks call the first. */
void take_gpus(struct executor *executor);
/* StarPU's allocations move the calling thread to the solver's GPU, so each call notes where it was. */
void note_hosts_gpu(struct executor *executor);
void return_to_gpu(int number);

/* placement.c */
void place_run(struct executor *executor);
void keep_awake(struct executor *executor, bool awake);
/* Starts the workers, and gives each its parts. */
void open_store(struct executor *executor);

/* planning.c */
/* Finds the device, and cuts the grid for it. */
void choose_device(struct executor *executor);
struct request step_request(const struct executor *executor);
/* The plans to try, in order: a given one alone, or a tuned one and then the model's. */
plan_list choose_plans(struct executor *executor);
/* For any program but a step, those of systems too. */
struct request helper_request(const struct executor *executor, const struct program *program);
struct plan helper_plan(struct executor *executor, const struct program *program);
/* The most, with a constant step. */
int64_t steps_between_outputs(const struct pipeline *pipeline);
bool is_plan_forced(const struct options *options);
/* Whether a run may change its plan. */
bool may_tune(const struct executor *executor);

/* tuning_file.c. Appends the plan that was timed for this problem or one of a near size, if there is one, and sets the
 * origin and the record. `models` is the model's first choice. */
void add_tuned(struct executor *executor, const struct plan *models, plan_list *plans);
/* For the "search" of a plan's "measured". Without one, the plan is final. */
json_t *record_json(struct arena *arena, const struct search_record *record);
/* Returns the file's path. */
const char *remember_plan(struct executor *executor, struct arena *arena, const json_t *plan);

/* plan_file.c */
struct plan read_plan(struct arena *arena, const struct request *request, const char *path, const char *json);

/* One plan, or the `trials` of a report of tuning. */
plan_list read_candidates(struct arena *arena, const struct request *request, const char *path, const char *json);

/* compiling.c. The seconds after which a plan is given up, if another could run instead. */
double compile_limit(struct executor *executor, const struct plan *plan);
/* Waits for them all. One that passes its `limit_seconds`, or did so in an earlier run, is late and has a `failure`. */
void compile_all(struct executor *executor, struct module **modules, int count);

/* vetting.c. Every rank must make these calls, and gets the same answers. */
enum { STARTING_CANDIDATES = 4 }; /* the plans that a run may start on */
/* A module's plan, estimated with its kernels' real registers and spills. Its seconds are infinite if it failed. */
struct plan compiled_plan(struct executor *executor, struct arena *arena, const struct module *module);
/* `first` is the first plan's, compiled. If it turned out worse than was guessed, this compiles rivals, puts the best
 * plan first, and returns its module. A plan that was given or tuned stays. */
struct module *vet_plans(struct executor *executor, plan_list *plans, struct module *first);
/* The same for a helper or a system's program, whose only rivals are its own groups tiled anew. */
struct module *vet_helper(struct executor *executor, struct module *first);
/* choose_plans and vet_plans, for commands that run nothing. */
plan_list starting_plans(struct executor *executor);

/* loading.c. Until the store is open, arrays can still grow to hold the halos of more plans. */
void allow_for(struct executor *executor, const struct plan *plans, int count);
/* For those that a run may start on, or change to. */
void allow_for_candidates(struct executor *executor, const plan_list *plans);
/* Appends those of the programs that the run's solves usually need. */
void plan_routines(struct executor *executor, plan_list *plans);
/* The module, and later its kernels and executable, live in `arena`. */
struct module *generate(struct executor *executor, struct arena *arena, const struct plan *plan);
/* NULL if the module did not compile or cannot be launched; its `failure` then says why. */
struct executable *load_module(struct executor *executor, struct arena *arena, struct module *module);
/* After choose_device, everything short of touching output. With `steps` false, the step itself is left unplanned. */
void start_device(struct executor *executor, bool steps);
/* For a program that was not needed at the start. */
struct executable *load_late(struct executor *executor, const struct program *program);
/* Of the main grid, with the state's. */
int arrays_needed(const struct executor *executor, const struct executable *executable);
void reserve_arrays(struct executor *executor, const struct executable *executable);
/* It is loaded now if it was not at the start. */
struct executable *find_helper(struct executor *executor, const struct program *program);

#endif
