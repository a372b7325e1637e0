/* A program that keeps its own right-hand side: a long chain of cells that react, each coupled to near and far ones.
 * stpipe calls it on tiles, stage after stage, while they are in the cache.
 *
 * usage: embed-rhs [SIZE] */
#include <stdio.h>
#include <stdlib.h>
#include <stpipe.h>

enum { DISTANCE = 32, STEPS = 20 };
static const double DT = 0.1;

static double rate(double own, double neighbours) { return own - own * own * own + 0.1 * (neighbours - 4 * own); }

/* Beyond an end, a neighbour is the end itself. */
static double rate_near_an_end(const double *y, int64_t i, int64_t last) {
  return rate(y[i], y[i > 0 ? i - 1 : 0] + y[i < last ? i + 1 : last] + y[i > DISTANCE ? i - DISTANCE : 0] +
                        y[i < last - DISTANCE ? i + DISTANCE : last]);
}

static void chain_rates(void *context, double t, const double *y, double *dydt, int64_t first, int64_t end) {
  int64_t size = *(const int64_t *)context, i = first, plain_end = end < size - DISTANCE ? end : size - DISTANCE;
  (void)t;
  for (; i < end && i < DISTANCE; i++) dydt[i] = rate_near_an_end(y, i, size - 1);
  for (; i < plain_end; i++) dydt[i] = rate(y[i], y[i - 1] + y[i + 1] + y[i - DISTANCE] + y[i + DISTANCE]);
  for (; i < end; i++) dydt[i] = rate_near_an_end(y, i, size - 1);
}

static void set_start(double *y, int64_t size) {
  for (int64_t i = 0; i < size; i++) y[i] = 0.1 + 0.008 * (double)(i % 101);
}

/* Takes RK4 steps from y, and returns the time that they took, or -1. */
static double integrate(double *y, int64_t size, const char *threads) {
  stpipe_solver *solver = stpipe_create();
  stpipe_array state = {.data = y, .shape = {size}};
  int failed = stpipe_set_system(solver, size, DISTANCE, chain_rates, &size) || stpipe_set_parameter(solver, "h", DT) ||
               (threads && stpipe_set_option(solver, "threads", threads)) ||
               stpipe_load_string(solver, "time = { method = \"rk4\"; dt = \"h\"; };") || stpipe_start(solver) ||
               stpipe_write_field(solver, "y", &state) || stpipe_step(solver, STEPS) ||
               stpipe_read_field(solver, "y", &state);
  if (failed) fprintf(stderr, "%s\n", stpipe_message(solver));
  double seconds = failed ? -1 : stpipe_seconds(solver);
  stpipe_destroy(solver);
  return seconds;
}

#ifndef WITHOUT_MAIN
int main(int count, char **words) {
  int64_t size = count > 1 ? strtol(words[1], NULL, 10) : 1 << 20;
  double *y = size > 0 ? malloc(size * sizeof *y) : NULL;
  if (!y) return 1;
  set_start(y, size);
  double seconds = integrate(y, size, NULL);
  if (seconds >= 0) printf("y[0] = %.15g, after %d steps in %.3g s\n", y[0], STEPS, seconds);
  free(y);
  return seconds < 0;
}
#endif
