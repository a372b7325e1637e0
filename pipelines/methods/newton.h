/* Newton's method for the implicit parts that have no shifts, at each point by itself. */
#ifndef PIPELINES_METHODS_NEWTON_H
#define PIPELINES_METHODS_NEWTON_H

#include "pipelines/methods/coupling.h"

/* The equations of one stage: U = known + length term(U), for each slot with an implicit part. */
struct implicit_stage {
  struct stepper *stepper;
  const struct coupling *coupling;
  int number;
  int length; /* dt times the tableau's diagonal */
  const int *known, *guess;
};

/* Sets the entries of `values` for all blocks without shifts. The others are the stage's own already. */
void solve_at_points(const struct implicit_stage *stage, int *values);

#endif
