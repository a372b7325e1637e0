/* Which implicit parts use which fields, and so must be solved together or in turn. */
#ifndef PIPELINES_METHODS_COUPLING_H
#define PIPELINES_METHODS_COUPLING_H

#include "pipelines/methods/stepper.h"

/* Slots whose implicit parts all depend on each other. */
struct block {
  int_list slots;   /* ascending */
  int_list earlier; /* the slots of other blocks that they use */
  bool has_shifts;  /* it belongs to a field with a linear equation over the grid; otherwise its points are apart */
};

struct coupling {
  const struct symbol **fields; /* by slot: the owner, if it has an implicit part */
  bool *has_shifts;             /* by slot */
  LIST(struct block) blocks;    /* each uses only those before it */
};

/* coupling.c. Refuses a part with shifts that uses another field that has one. */
struct coupling find_coupling(const struct stepper *stepper);

/* The equations of one stage: U = known + length term(U), for each slot with an implicit part. */
struct implicit_stage {
  struct stepper *stepper;
  const struct coupling *coupling;
  int number;
  int length; /* dt times the tableau's diagonal */
  const int *known, *guess;
};

/* linear.c. Takes the entries of `values` for the blocks with shifts from their known parts to their solutions. */
void solve_over_grid(const struct implicit_stage *stage, int *values);
/* newton.c. Sets those of the other blocks, once the rest are the stage's own. */
void solve_at_points(const struct implicit_stage *stage, int *values);

#endif
