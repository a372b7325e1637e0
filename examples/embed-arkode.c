/* SUNDIALS ARKODE integrates with stpipe's right-hand side, on its own vectors, and then with a native one.
 * Link with -lsundials_arkode -lsundials_nvecserial too. */
#include "fisher.h"

#include <arkode/arkode_erkstep.h>
#include <nvector/nvector_serial.h>
#include <stdio.h>

static int rates(double t, N_Vector u, N_Vector rate, void *solver) {
  return -evaluate(solver, t, N_VGetArrayPointer(u), N_VGetArrayPointer(rate));
}

static int integrate(N_Vector u, stpipe_solver *solver, SUNContext context) {
  set_start(N_VGetArrayPointer(u));
  void *stepper = ERKStepCreate(rates, 0, u, context);
  int failed = ERKStepSetUserData(stepper, solver) || ERKStepSStolerances(stepper, 1e-8, 1e-10) ||
               ERKStepEvolve(stepper, 3, u, &(double){0}, ARK_NORMAL) < 0;
  ERKStepFree(&stepper);
  return failed;
}

int main(void) {
  SUNContext context = NULL;
  if (SUNContext_Create(NULL, &context)) return 1;
  N_Vector driven = N_VNew_Serial(CELLS, context), native = N_VNew_Serial(CELLS, context);
  stpipe_solver *solver = stpipe_create();
  set_start(N_VGetArrayPointer(driven));
  int failed = start(solver, N_VGetArrayPointer(driven), N_VGetArrayPointer(native)) ||
               integrate(driven, solver, context) || integrate(native, NULL, context);
  if (failed) fprintf(stderr, "%s\n", stpipe_message(solver));
  N_VLinearSum(1, driven, -1, native, driven);
  printf("the results differ by %.2g; %lld bytes were copied\n", N_VMaxNorm(driven),
         (long long)stpipe_copied_bytes(solver));
  failed |= !(N_VMaxNorm(driven) < 1e-10) || stpipe_copied_bytes(solver);
  stpipe_destroy(solver);
  N_VDestroy(driven);
  N_VDestroy(native);
  SUNContext_Free(&context);
  return failed;
}
