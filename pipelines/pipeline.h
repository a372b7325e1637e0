/* A checked pipeline: its programs, and what the time loop and the output need to know. */
#ifndef PIPELINES_PIPELINE_H
#define PIPELINES_PIPELINE_H

#include "pipelines/graph.h"
#include "pipelines/settings.h"

/* A scalar array with a name: a field, or one component of a vector. */
struct variable {
  const char *name;
  int slot, location;
};
typedef LIST(struct variable) variable_list;

struct timing {
  double start, end; /* `end` is infinite if only `steps` is given */
  int64_t steps;     /* INT64_MAX if only `end` is given */
  double dt;         /* 0 if the step_size program gives it */
  bool has_rate, adaptive;
  const char *method;
  int stages, order;
  int error_order; /* the error estimate is of size dt^(error_order + 1) */
};

enum output_kind { OUTPUT_NONE, OUTPUT_SERIES, OUTPUT_CSV, OUTPUT_NPY, OUTPUT_PNG };

/* A file that a setting names. */
struct named_file {
  const char *path;  /* NULL if there is none */
  const char *place; /* the start of a complaint about it */
};

/* An array that the initial state is made from. */
struct input {
  struct named_file file;
  const char *dataset;
  int64_t frame; /* negative from the end */
  bool has_frame;
  int slot, location;
};

struct checkpointing {
  const char *file; /* or NULL */
  double every, minutes;
};

struct output {
  enum output_kind kind;
  const char *file; /* NULL if only the monitors are shown */
  double every;
  int64_t every_steps;
  LIST(double) times; /* ascending */
  bool only_at_times;
  variable_list variables;
  bool sliced[AXES];
  double slice[AXES];
  int64_t points; /* receivers on a line between these two ends; or 0 */
  double ends[2][AXES];
  struct named_file points_file;
  double range[2];       /* of a picture's values; empty if each frame has its own */
  struct program *tasks; /* computes the variables that are not fields, or NULL */
};

struct pipeline {
  struct graph *graph;
  double lower[AXES], spacing[AXES];
  int location;
  variable_list fields; /* they fill the first slots of the state, in order */
  int slots;
  struct timing timing;
  struct program *initial;
  struct program *step;         /* under error control, its one scalar is the error norm */
  struct program *reusing_step; /* the same step, taking its first stage from the step before; or NULL */
  struct program *first_stage;  /* fills the slots that reusing_step carries */
  struct program *step_size;    /* or NULL */
  struct program *stop;         /* or NULL */
  struct program *monitors;
  struct program *health; /* the largest magnitude of each field */
  LIST(const char *) monitor_names;
  LIST(struct input) inputs;
  LIST(struct output) outputs;
  struct checkpointing checkpoint;
  LIST(struct program *) programs; /* all of the above */
  struct program *rates;
  int *rate_slots; /* by field; 0 where it has no rate */
  int nodes;       /* of the graph, before any planning */
  LIST(const char *) warnings;
};

static inline double grid_upper(const struct pipeline *pipeline, int axis) {
  return pipeline->lower[axis] + (double)pipeline->graph->domain.cells[axis] * pipeline->spacing[axis];
}

static inline bool is_on_grid(const struct pipeline *pipeline, int axis, double position) {
  double slack = 1e-6 * pipeline->spacing[axis];
  return position >= pipeline->lower[axis] - slack && position <= grid_upper(pipeline, axis) + slack;
}

struct parameter {
  const char *name;
  double value;
};

/* What a host program adds to a file. */
struct hosting {
  struct host_function function;
  struct mesh *(*read_mesh)(struct arena *arena, const char *place, const char *path);
  bool open_ended;               /* the time needs no end */
  LIST(struct parameter) values; /* in place of the file's; the last of a name counts */
};

struct pipeline *pipeline_lower(struct arena *arena, struct setting *root, const struct hosting *hosting);

/* Takes the numbers of the same pipeline lowered with other parameters. If more than numbers differ, it changes nothing
 * and returns false. */
bool pipeline_take_numbers(struct pipeline *pipeline, const struct pipeline *other);

/* A table of the named methods. */
void describe_methods(struct text *text, bool json);

#endif
