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
  struct projection **projections; /* by a solenoidal field's first slot: its latest, or NULL */
  int misfit; /* under error control, a number that exceeds 1 if Newton's method has failed somewhere; or 0 */
};

/* stages.c */
/* NULL gives zeros. */
int *copy_nodes(const struct stepper *stepper, const int *nodes);
/* sums += weight terms, for the integrated slots that have a term. With `timed`, the weight is times dt. */
void add_terms(const struct stepper *stepper, int *sums, double weight, bool timed, const int *terms);
int stage_time(const struct stepper *stepper, int stage);
struct state *at_stage(const struct stepper *stepper, const int *nodes, int stage);
/* What one setting of the fields, such as "rate", says in a state; 0 where a field has none. */
int *lower_by_slot(struct lowering *lowering, struct state *state, const char *name);
/* The same as a step sees it, with its switches held. */
int *held_terms(struct lowering *lowering, struct state *state, const char *name);

int *held_rates(struct lowering *lowering, struct state *state);

/* flows.c. The potential is expected to be `share` times dt times the pressure, which lets one solve start from the
 * last; or with 0, nothing is known of it. */
void project_field(const struct stepper *stepper, const struct symbol *field, int *nodes, int time, double share);
/* Those that have a certain setting, or with NULL those that are integrated. */
void project_fields(const struct stepper *stepper, int *nodes, int time, double share, const char *setting);
/* Of rates, or else of errors. */
void project_changes(struct lowering *lowering, struct state *state, int *changes, bool are_rates);
/* sums -= factor times the gradient of each lagged pressure among `values`. */
void subtract_pressures(const struct stepper *stepper, int *sums, int factor, const int *values);
/* Projects a field after a solve of that length, and adds what that took to its lagged pressure. */
void correct_pressure(const struct stepper *stepper, const struct symbol *field, int *values, int time, int length);

/* radius.c and recurrence.c */
int spectral_bound(const struct stepper *stepper);
int *integrate_stabilised(const struct stepper *stepper);

/* imex.c */
int *integrate_imex(struct stepper *stepper);

#endif
