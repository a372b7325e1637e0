/* A step while it is being lowered. Arrays of nodes have an entry for each slot. */
#ifndef PIPELINES_METHODS_STEPPER_H
#define PIPELINES_METHODS_STEPPER_H

#include "pipelines/methods/methods.h"

struct stepper {
  struct lowering *lowering;
  struct graph *graph;
  const struct method *method;
  struct tolerance tolerance;
  struct state *stored;
  int slots, dt;
  const int *start, *first_rates; /* a slot is integrated if it has one of the latter, which include implicit parts */
  int *errors;
  int misfit; /* under error control, a number that exceeds 1 if Newton's method has failed somewhere; or 0 */
};

/* stages.c */
/* NULL gives zeros. */
int *copy_nodes(const struct stepper *stepper, const int *nodes);
/* sums += weight terms, for the integrated slots that have a term. With `timed`, the weight is times dt. */
void add_terms(const struct stepper *stepper, int *sums, double weight, bool timed, const int *terms);
struct state *at_stage(const struct stepper *stepper, const int *nodes, int stage);
/* What one setting of the fields, such as "rate", says in a state; 0 where a field has none. */
int *lower_by_slot(struct lowering *lowering, struct state *state, const char *name);
/* The same as a step sees it, with its switches held. */
int *held_terms(struct lowering *lowering, struct state *state, const char *name);

/* imex.c */
int *integrate_imex(struct stepper *stepper);

#endif
