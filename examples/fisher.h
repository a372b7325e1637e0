/* What embed-arkode.c and embed-petsc.c share: Fisher's equation, as a pipeline and in C. */
#include <stpipe.h>

enum { SIDE = 64, CELLS = SIDE * SIDE };

static const char FISHER[] = "grid = { points = [64, 64]; periodic = true; }; time = { dt = 1; };"
                             "fields = { u = { rate = \"laplace(u) + u*(1 - u)\"; }; };";

static void set_start(double *u) {
  for (int i = 0; i < CELLS; i++) u[i] = i % 97 == 0;
}

static void own_rates(const double *u, double *rate) {
  for (int y = 0; y < SIDE; y++)
    for (int x = 0, i = y * SIDE; x < SIDE; x++, i++)
      rate[i] = u[y * SIDE + (x + 1) % SIDE] + u[y * SIDE + (x + SIDE - 1) % SIDE] + u[(i + SIDE) % CELLS] +
                u[(i + CELLS - SIDE) % CELLS] - 4 * u[i] + u[i] * (1 - u[i]);
}

/* Binding is cheap, so each call may bring other vectors. */
static int bind(stpipe_solver *solver, const double *u, double *rate) {
  return stpipe_bind(solver, "u", STPIPE_STATE, &(stpipe_array){.data = (void *)u, .shape = {SIDE, SIDE}}) ||
         stpipe_bind(solver, "u", STPIPE_RATE, &(stpipe_array){.data = rate, .shape = {SIDE, SIDE}});
}

/* With no solver, this is the native right-hand side. Returns 0 unless it failed. */
static int evaluate(stpipe_solver *solver, double t, const double *u, double *rate) {
  if (solver) return bind(solver, u, rate) || stpipe_evaluate_rates(solver, t);
  own_rates(u, rate);
  return 0;
}

/* The first binding shows the solver which strides to expect. */
static int start(stpipe_solver *solver, const double *u, double *rate) {
  return stpipe_set_option(solver, "backend", "cpu") || stpipe_load_string(solver, FISHER) || bind(solver, u, rate) ||
         stpipe_start(solver);
}
