/* For programs that use the installed library as a host would. They print only what fails. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <stpipe.h>
#include <string.h>

static int failures;

static void expect(int condition, int line) {
  if (!condition) fprintf(stderr, "line %d failed\n", line);
  failures += !condition;
}

#define EXPECT(condition) expect(condition, __LINE__)

#define DONE(solver, call) expect(!(call) || !fprintf(stderr, "%s\n", stpipe_message(solver)), __LINE__)
#define REFUSED(solver, call, words) EXPECT((call) == STPIPE_BAD_INPUT && strstr(stpipe_message(solver), words))

static inline stpipe_solver *loaded(const char *backend, const char *text) {
  stpipe_solver *solver = stpipe_create();
  DONE(solver, stpipe_set_option(solver, "backend", backend));
  DONE(solver, stpipe_load_string(solver, text));
  return solver;
}

static inline int are_equal(const double *a, const double *b, int count) {
  while (count && a[count - 1] == b[count - 1]) count--;
  return !count;
}
