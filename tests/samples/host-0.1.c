/* A program for release 0.1, which every later release must build and run as it is. It prints only what fails. */
#include <math.h>
#include <stdio.h>
#include <stpipe.h>

enum { SIZE = 32 };

static int failures;

#define EXPECT(condition) (failures += !(condition) && printf("line %d failed\n", __LINE__))

/* One step of Heun's method for y' = -2 y, with dt = 1/8. */
static const double DECAY = 1 - 0.25 + 0.25 * 0.25 / 2;

static stpipe_solver *described(void) {
  stpipe_solver *solver = stpipe_create();
  EXPECT(!stpipe_set_option(solver, "backend", "reference"));
  EXPECT(!stpipe_set_tableau(solver, 2, (double[]){0, 0, 1, 0}, (double[]){0.5, 0.5}, NULL));
  EXPECT(!stpipe_override(solver, "time.dt=0.125"));
  return solver;
}

static stpipe_solver *with_field(void) {
  stpipe_solver *solver = described();
  EXPECT(!stpipe_set_grid(solver, 1, (int64_t[]){SIZE}, NULL, NULL, 1));
  EXPECT(!stpipe_set_parameter(solver, "k", 2) && !stpipe_add_task(solver, "loss", "k*y"));
  EXPECT(!stpipe_add_field(solver, "y", "1", "-loss", NULL));
  EXPECT(!stpipe_load_string(solver, "monitors = { peak = \"max(y)\"; };"));
  return solver;
}

static void the_solvers_own_loop(void) {
  stpipe_solver *solver = with_field();
  double y[SIZE] = {0}, peak = 0;
  stpipe_array array = {.data = y};
  EXPECT(!stpipe_start(solver) && !stpipe_step(solver, 1) && !stpipe_advance_to(solver, 0.25));
  EXPECT(stpipe_steps(solver) == 2 && stpipe_time(solver) == 0.25 && stpipe_cells(solver) == SIZE);
  EXPECT(!stpipe_read_monitor(solver, "peak", &peak) && peak == DECAY * DECAY);
  EXPECT(!stpipe_describe_field(solver, "y", &array) && !stpipe_read_field(solver, "y", &array) && y[SIZE - 1] == peak);
  EXPECT(stpipe_read_field(solver, "absent", &array) == 2 && *stpipe_message(solver));
  stpipe_destroy(solver);
}

static void the_hosts_loop(void) {
  stpipe_solver *solver = with_field();
  double y[SIZE] = {4}, next[SIZE] = {0}, rate[SIZE] = {0}, error = 0;
  EXPECT(!stpipe_bind(solver, "y", STPIPE_STATE, &(stpipe_array){.data = y, .shape = {SIZE}}));
  EXPECT(!stpipe_bind(solver, "y", STPIPE_NEXT, &(stpipe_array){.data = next, .shape = {SIZE}}));
  EXPECT(!stpipe_bind(solver, "y", STPIPE_RATE, &(stpipe_array){.data = rate, .shape = {SIZE}}));
  EXPECT(!stpipe_start(solver) && !stpipe_evaluate_rates(solver, 0) && rate[0] == -8);
  EXPECT(!stpipe_try_step(solver, 0, 0.125, &error) && isnan(error) && next[0] == 4 * DECAY);
  EXPECT(!stpipe_accept_step(solver) && !stpipe_queue_step(solver, 0.125, 0.125) && !stpipe_wait(solver));
  EXPECT(y[0] == 4 * DECAY * DECAY);
  stpipe_destroy(solver);
}

static void rates(void *context, double t, const double *y, double *dydt, int64_t first, int64_t end) {
  (void)context, (void)t;
  for (int64_t i = first; i < end; i++) dydt[i] = -2 * y[i];
}

static void the_hosts_function_and_stages(void) {
  stpipe_solver *solver = described();
  double y[SIZE] = {1};
  stpipe_array array = {.data = y, .shape = {SIZE}};
  EXPECT(!stpipe_set_system(solver, SIZE, 1, rates, NULL) && !stpipe_start(solver));
  EXPECT(!stpipe_write_field(solver, "y", &array) && !stpipe_step(solver, 1) &&
         !stpipe_read_field(solver, "y", &array));
  EXPECT(y[0] == DECAY);
  const stpipe_piece *pieces = NULL;
  int64_t count = 0, covered = 0;
  EXPECT(!stpipe_plan_stages(solver, SIZE, 8, (stpipe_access[]){{0, 0, 0, 1}, {0, 1, 1, 0}}, 2, &pieces, &count));
  for (int64_t i = 0; i < count; i++) covered += pieces[i].end - pieces[i].first;
  EXPECT(covered == SIZE);
  stpipe_destroy(solver);
}

int main(void) {
  the_solvers_own_loop();
  the_hosts_loop();
  the_hosts_function_and_stages();
  return failures;
}
