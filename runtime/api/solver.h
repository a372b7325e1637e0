/* A solver is four owners, each of which sees only those before it. Only this folder sees the whole. */
#ifndef RUNTIME_API_SOLVER_H
#define RUNTIME_API_SOLVER_H

#include "runtime/api/caller.h"
#include "runtime/api/hosting.h"
#include "runtime/api/tools.h"
#include "runtime/output/outputs.h"
#include "runtime/tuning/race.h"
#include "runtime/tuning/tuning.h"

struct loan {
  const void *data;
  struct buffer *buffer;
};

struct stpipe_solver {
  struct context context;
  struct source source;
  struct executor executor;
  struct stepper stepper;
  struct outputs outputs;

  struct race race;
  struct arena answers; /* for the last that the host was lent */
  struct arena text;    /* likewise */
  LIST(struct loan) views;
  struct caller caller;
  LIST(struct binding) bindings;
  struct hosted_step hosted;
  bool started, diverged;
  bool is_stale; /* the pipeline must be lowered again before it is planned */
};

/* api.c */
stpipe_status guarded(stpipe_solver *solver, void (*work)(stpipe_solver *, const void *), const void *argument);

/* Gives the owners the pipeline, or none, and nothing else. */
void connect_owners(stpipe_solver *solver, struct pipeline *pipeline);
/* Drops the pipeline and all that was made of it. */
void forget_run(stpipe_solver *solver);

/* describe.c. Loads the pipeline from the source, unless it is loaded. */
void ensure_loaded(stpipe_solver *solver);

/* Lowers it again if it is stale. */
stpipe_status reload(stpipe_solver *solver);

/* listing.c. A field, or a task that can be read. */
const struct named_array *find_array(stpipe_solver *solver, const char *name);
/* All the points of a variable, and one coordinate of one of them. */
struct series_header describe_whole(struct arena *arena, const struct pipeline *pipeline, struct variable variable);
double point_position(const struct series_header *header, int axis, const int64_t point[AXES]);

/* views.c. Comes before steps, since the host may have written to any view. */
void allow_for_views(stpipe_solver *solver);

/* rewinding.c */
void keep_hosts_end(stpipe_solver *solver);

/* blow_up.c. Fails again, and for a field that has blown up adds where. */
_Noreturn void fail_with_place(stpipe_solver *solver);

/* arrays.c */
struct layout array_layout(const stpipe_array *array);
/* A packed one for a whole field. */
stpipe_array scratch_array(stpipe_solver *solver, const struct variable *field);
const struct variable *find_field(stpipe_solver *solver, const char *name);
void expect_writable_field(stpipe_solver *solver, const struct variable *field);
/* With its shape and strides filled in. It must hold this rank's points of the field. */
stpipe_array check_array(stpipe_solver *solver, const struct variable *field, const stpipe_array *array);
stpipe_array complete_array(stpipe_solver *solver, const stpipe_array *array);
void copy_array(stpipe_solver *solver, const struct variable *field, struct buffer *buffer, const stpipe_array *array,
                bool to_array);

/* run.c */
void start_run(stpipe_solver *solver);
/* For a run that has no files. */
void rewind_run(stpipe_solver *solver);
bool has_ended(const stpipe_solver *solver);
/* Steps toward a time and a step count, as far as the next output, checkpoint or interrupt. Returns whether the
 * monitors were due. Frames that the steps record count only `to_any_frame`. */
bool advance_run(stpipe_solver *solver, double time, int64_t steps, bool to_any_frame);

#endif
