/* The files that a pipeline writes. */
#ifndef PIPELINES_PRODUCT_OUTPUTS_H
#define PIPELINES_PRODUCT_OUTPUTS_H

#include "pipelines/product/data.h"

/* A scalar array with a name: a field, or one component of a vector. */
struct variable {
  const char *name;
  int slot, location;
};
typedef LIST(struct variable) variable_list;

/* Checkpoints hold hashes of these numbers. A history is one picture of all the frames. */
enum output_kind { OUTPUT_NONE, OUTPUT_SERIES, OUTPUT_CSV, OUTPUT_NPY, OUTPUT_PICTURE, OUTPUT_HISTORY };

struct checkpointing {
  const char *file; /* or NULL */
  double every, minutes, stop_after_minutes;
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
  struct rows receivers;   /* their positions, if it has any, */
  int points;              /* and their node */
  const int64_t *samples;  /* by variable: where they lie in a row of the traces; NULL unless the steps record them */
  double range[2];         /* of a picture's values; empty if each frame has its own */
  bool points_down;        /* a picture's upright axis */
  struct program *tasks;   /* computes the variables that are not fields, or NULL */
  variable_list integrals; /* with `average`: of the variables since the last frame. They are the step's last results */
  struct program *clearing; /* sets them to 0; or NULL */
};

#endif
