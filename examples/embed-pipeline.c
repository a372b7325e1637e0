/* Builds a pipeline by calls, runs it, changes a parameter on the way, and reads the result. */
#include <math.h>
#include <stdio.h>
#include <stpipe.h>

enum { POINTS = 256 };

static int run(stpipe_solver *solver, double *u, double *peak) {
  return stpipe_set_grid(solver, 1, (int64_t[]){POINTS}, (double[]){0}, (double[]){1}, 1) ||
         stpipe_set_parameter(solver, "kappa", 0.01) ||
         stpipe_add_field(solver, "u", "sin(2*pi*x)", "kappa * laplace(u)", NULL) ||
         stpipe_override(solver, "time.dt=1e-4") || stpipe_override(solver, "monitors.peak=max(u)") ||
         stpipe_start(solver) || stpipe_advance_to(solver, 0.5) ||
         stpipe_set_parameter(solver, "kappa", 0.03) || /* this compiles nothing */
         stpipe_advance_to(solver, 1) || stpipe_read_monitor(solver, "peak", peak) ||
         stpipe_read_field(solver, "u", &(stpipe_array){.data = u, .shape = {POINTS}});
}

int main(void) {
  double u[POINTS] = {0}, peak = 0, pi = acos(-1), exact = exp(-4 * pi * pi * (0.01 * 0.5 + 0.03 * 0.5));
  stpipe_solver *solver = stpipe_create();
  int failed = run(solver, u, &peak);
  if (failed) fprintf(stderr, "%s\n", stpipe_message(solver));
  else printf("the peak is %.5f, u[64] is %.5f, and theory says %.5f\n", peak, u[64], exact);
  stpipe_destroy(solver);
  return failed || fabs(peak - exact) > 1e-4;
}
