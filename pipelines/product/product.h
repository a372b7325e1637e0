/* A checked pipeline: its programs, and what the time loop and the output need to know. */
#ifndef PIPELINES_PRODUCT_PRODUCT_H
#define PIPELINES_PRODUCT_PRODUCT_H

#include "pipelines/graph/packing.h"
#include "pipelines/product/catalogue.h"
#include "pipelines/product/data.h"
#include "pipelines/product/geometry.h"
#include "pipelines/product/outputs.h"
#include "pipelines/product/parameters.h"
#include "pipelines/product/timing.h"
#include "pipelines/syntax/settings.h"

struct pipeline {
  struct graph *graph;
  double lower[AXES], spacing[AXES]; /* of the evenly spaced coordinates */
  struct geometry geometry;
  int location;
  variable_list fields; /* they fill the first slots of the state, in order */
  bool *is_fixed;       /* by field: it never changes */
  bool *has_series;     /* by field */
  int slots;
  LIST(struct named_parameter) parameters;
  struct timing timing;
  struct program *initial;
  struct program *step;         /* under error control, its one scalar is the error norm */
  struct program *reusing_step; /* the same step, taking its first stage from the step before; or NULL */
  struct program *first_stage;  /* fills the slots that reusing_step carries */
  struct program *step_size;    /* or NULL */
  struct program *stop;         /* or NULL */
  struct program *vertices;     /* sets the Dirichlet ones; or NULL */
  int_list *vertex_sources;     /* for each of its results, the fields that it reads */
  struct program *monitors;
  struct program *health; /* the largest magnitude of each field */
  LIST(const char *) monitor_names;
  LIST(struct input) inputs;
  LIST(struct time_series) series;
  LIST(const char *) data_files; /* all else that it reads, but for a mesh */
  LIST(struct output) outputs;
  int rows;               /* of receivers' samples, at the start of the traces, */
  int64_t row_width;      /* and the samples in each */
  variable_list writable; /* the names that an output's variables could have */
  struct catalogue catalogue;
  struct checkpointing checkpoint;
  LIST(struct program *) programs; /* all of the above */
  struct program *rates;
  int *rate_slots;  /* by field; 0 where it has no rate */
  int nodes;        /* of the graph, before any planning */
  uint64_t choices; /* a hash of the constants that shaped the graph but need not be in it, such as subscripts */
  LIST(const char *) warnings;
};

/* The coordinate of a side. Along a bent axis, it is the evenly spaced one. */
static inline double grid_end(const struct pipeline *pipeline, int axis, int side) {
  int64_t steps = side * pipeline->graph->domain.cells[axis];
  if (pipeline->graph->lines[axis]) return line_of(pipeline->graph, axis)[2 * steps];
  return pipeline->lower[axis] + (double)steps * pipeline->spacing[axis];
}
static inline double grid_upper(const struct pipeline *pipeline, int axis) { return grid_end(pipeline, axis, 1); }

static inline bool is_on_grid(const struct pipeline *pipeline, int axis, double position) {
  double first = grid_end(pipeline, axis, 0), last = grid_end(pipeline, axis, 1);
  double slack = 1e-6 * (GREATER(first, last) - LESSER(first, last)) / (double)pipeline->graph->domain.cells[axis];
  return position >= LESSER(first, last) - slack && position <= GREATER(first, last) + slack;
}

struct parameter {
  const char *name;
  double value;
};

/* A field's initial values, by its name in files. */
struct given_array {
  const char *name;
  double *values;
};

/* What a host program adds to a file. */
struct hosting {
  struct host_function function;
  struct mesh *(*read_mesh)(struct arena *arena, const char *place, const char *path, bool on_sphere);
  const struct data_readers *readers;
  bool open_ended; /* the time needs no end */
  bool writes_no_files, reads_tasks;
  LIST(struct given_array) given;
  LIST(struct parameter) values; /* in place of the file's; the last of a name counts */
};

/* renumber.c. Whether a pipeline lowered with other parameters differs in numbers alone, which can be taken over. */
bool pipeline_has_same_form(const struct pipeline *pipeline, const struct pipeline *other);
void pipeline_take_numbers(struct pipeline *pipeline, const struct pipeline *other);

#endif
