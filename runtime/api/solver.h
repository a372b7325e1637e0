/* A solver is four owners, each of which sees only those before it. Only this folder sees the whole. */
#ifndef RUNTIME_API_SOLVER_H
#define RUNTIME_API_SOLVER_H

#include "runtime/api/caller.h"
#include "runtime/api/hosting.h"
#include "runtime/api/tools.h"
#include "runtime/output/outputs.h"
#include "runtime/tuning/race.h"
#include "runtime/tuning/tuning.h"

struct stpipe_solver {
  struct context context;
  struct source source;
  struct executor executor;
  struct stepper stepper;
  struct outputs outputs;

  struct race race;
  struct arena answers; /* for the last that the host was lent */
  struct caller caller;
  LIST(struct binding) bindings;
  struct hosted_step hosted;
  bool started, diverged;
};

/* api.c */
stpipe_status guarded(stpipe_solver *solver, void (*work)(stpipe_solver *, const void *), const void *argument);

/* Gives the owners the pipeline, or none, and nothing else. */
void connect_owners(stpipe_solver *solver, struct pipeline *pipeline);
/* Drops the pipeline and all that was made of it. */
void forget_run(stpipe_solver *solver);

/* describe.c. Loads the pipeline from the source, unless it is loaded. */
void ensure_loaded(stpipe_solver *solver);

/* arrays.c */
const struct variable *find_field(stpipe_solver *solver, const char *name);
void expect_writable_field(stpipe_solver *solver, const struct variable *field);
/* With its shape and strides filled in. It must hold this rank's points of the field. */
stpipe_array check_array(stpipe_solver *solver, const struct variable *field, const stpipe_array *array);
stpipe_array complete_array(stpipe_solver *solver, const stpipe_array *array);
void copy_array(stpipe_solver *solver, const struct variable *field, struct buffer *buffer, const stpipe_array *array,
                bool to_array);

/* run.c */
void start_run(stpipe_solver *solver);
/* Steps toward a time and a step count, as far as the next output, checkpoint or interrupt. Returns whether the
 * monitors were due. Frames that the steps record count only `to_any_frame`. */
bool advance_run(stpipe_solver *solver, double time, int64_t steps, bool to_any_frame);

#endif
