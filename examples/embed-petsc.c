/* PETSc's TS integrates with stpipe's right-hand side, on its own vectors, and then with a native one.
 * Add `pkg-config --cflags --libs PETSc mpi-c` too. */
#include "fisher.h"

#include <petscts.h>

static PetscErrorCode rates(TS stepper, PetscReal t, Vec u, Vec rate, void *solver) {
  const double *from = NULL;
  double *to = NULL;
  (void)stepper;
  PetscCall(VecGetArrayRead(u, &from));
  PetscCall(VecGetArrayWrite(rate, &to));
  PetscCheck(!evaluate(solver, t, from, to), PETSC_COMM_SELF, PETSC_ERR_LIB, "%s", stpipe_message(solver));
  PetscCall(VecRestoreArrayWrite(rate, &to));
  return VecRestoreArrayRead(u, &from);
}

static PetscErrorCode integrate(double *values, stpipe_solver *solver) {
  TS stepper = NULL;
  Vec u = NULL;
  set_start(values);
  PetscCall(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, CELLS, values, &u));
  PetscCall(TSCreate(PETSC_COMM_SELF, &stepper));
  PetscCall(TSSetType(stepper, TSRK));
  PetscCall(TSSetRHSFunction(stepper, NULL, rates, solver));
  PetscCall(TSSetTimeStep(stepper, 0.01));
  PetscCall(TSSetMaxTime(stepper, 3));
  PetscCall(TSSetExactFinalTime(stepper, TS_EXACTFINALTIME_MATCHSTEP));
  PetscCall(TSSolve(stepper, u));
  PetscCall(TSDestroy(&stepper));
  return VecDestroy(&u);
}

int main(int count, char **words) {
  static double driven[CELLS], native[CELLS];
  PetscCall(PetscInitialize(&count, &words, NULL, NULL));
  stpipe_solver *solver = stpipe_create();
  PetscCheck(!start(solver, driven, native), PETSC_COMM_SELF, PETSC_ERR_LIB, "%s", stpipe_message(solver));
  PetscCall(integrate(driven, solver));
  PetscCall(integrate(native, NULL));
  double difference = 0;
  for (int i = 0; i < CELLS; i++) difference += fabs(driven[i] - native[i]);
  printf("the results differ by %.2g in all; %lld bytes were copied\n", difference,
         (long long)stpipe_copied_bytes(solver));
  int failed = !(difference < 1e-9) || stpipe_copied_bytes(solver);
  stpipe_destroy(solver);
  return PetscFinalize() || failed;
}
