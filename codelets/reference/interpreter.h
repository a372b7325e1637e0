/* Runs programs as they are written, in the host's memory. */
#ifndef CODELETS_REFERENCE_INTERPRETER_H
#define CODELETS_REFERENCE_INTERPRETER_H

#include "pipelines/graph/graph.h"

/* The numbers of a box, or else one value. */
struct host_array {
  struct box box;
  double *numbers, value;
  struct arena *scratch; /* that lasts while they are used */
};

/* All that a program reads. */
struct surroundings {
  const struct layout *layouts; /* by grid */
  void *const *state;           /* by slot */
  const double *clock;
  /* A record of a time series, until the next call: a field's array, or a number for each point of a source. */
  const void *(*record)(void *context, int series, int position);
  const double *(*amounts)(void *context, int series, int position);
  void *context;
  /* Fills those of a system's solutions that have numbers. */
  void (*solve)(void *solver, int system, const struct host_array *operands, const struct host_array *solutions);
  void *solver;
};

/* `results` are in the program's order. Leaves each uniform node's value in `values`, and records no receivers. */
void interpret(struct arena *arena, const struct program *program, const struct surroundings *surroundings,
               void *const *results, double *values);

/* For results that are formulas of position alone: the numbers in each one's box. */
double **interpret_formulas(struct arena *arena, const struct program *program);

#endif
