/* The function of examples/embed-rhs.c under stpipe and under ARKODE's ERKStep, both with RK4 on one core.
 *
 * usage: erkstep [SIZE]. It fails if the two disagree by more than rounding. */
#define WITHOUT_MAIN
#include "../examples/embed-rhs.c" /* NOLINT(bugprone-suspicious-include) */

#include <arkode/arkode_erkstep.h>
#include <math.h>
#include <nvector/nvector_serial.h>
#include <time.h>

static int whole_rates(double t, N_Vector y, N_Vector dydt, void *size) {
  chain_rates(size, t, N_VGetArrayPointer(y), N_VGetArrayPointer(dydt), 0, *(int64_t *)size);
  return 0;
}

static double seconds(void) {
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The first step allocates, and so is left out of the time, which is scaled to all of them. SUNDIALS 6.4 takes a last
 * stage at c = 1 for the next step's first, which is wrong for RK4; the rates do not depend on time, so c can be
 * nudged. */
static double integrate_with_erkstep(N_Vector y, int64_t size, SUNContext context) {
  double a[16] = {[4] = 0.5, [9] = 0.5, [14] = 1}, b[] = {1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6},
         c[] = {0, 0.5, 0.5, 1 - 1e-9}, t = 0;
  void *stepper = ERKStepCreate(whole_rates, 0, y, context);
  ARKodeButcherTable tableau = ARKodeButcherTable_Create(4, 4, 0, c, a, b, NULL);
  int failed = ERKStepSetUserData(stepper, &size) || ERKStepSetTable(stepper, tableau) ||
               ERKStepSetFixedStep(stepper, DT) || ERKStepSetInterpolantDegree(stepper, 0);
  double began = 0;
  for (int step = 0; step < STEPS && !failed; step++) {
    if (step == 1) began = seconds();
    failed = ERKStepEvolve(stepper, STEPS * DT + 1, y, &t, ARK_ONE_STEP) < 0;
  }
  double taken = (seconds() - began) * STEPS / (STEPS - 1);
  ARKodeButcherTable_Free(tableau);
  ERKStepFree(&stepper);
  return failed ? -1 : taken;
}

int main(int count, char **words) {
  int64_t size = count > 1 ? strtol(words[1], NULL, 10) : 1 << 25;
  SUNContext context = NULL;
  if (SUNContext_Create(NULL, &context)) return 1;
  N_Vector theirs = N_VNew_Serial((sunindextype)size, context), ours = N_VNew_Serial((sunindextype)size, context);
  if (!theirs || !ours) return 1;
  N_VEnableFusedOps_Serial(theirs, SUNTRUE);
  set_start(N_VGetArrayPointer(theirs), size);
  set_start(N_VGetArrayPointer(ours), size);
  double their_seconds = integrate_with_erkstep(theirs, size, context),
         our_seconds = integrate(N_VGetArrayPointer(ours), size, "1");
  N_VLinearSum(1, ours, -1, theirs, ours);
  double difference = N_VMaxNorm(ours);
  printf("ERKStep %.3g s, stpipe %.3g s: %.2f times as fast; they differ by %.2g\n", their_seconds, our_seconds,
         their_seconds / our_seconds, difference);
  N_VDestroy(theirs);
  N_VDestroy(ours);
  SUNContext_Free(&context);
  return their_seconds < 0 || our_seconds < 0 || !(difference < 1e-13);
}
