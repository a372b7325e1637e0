/* Values that follow from parameters and from boundary data, whatever the host does between steps. */
#include "expect.h"

enum { POINTS = 8 };

static const char MEDIUM[] =
    "grid = { points = 8; }; parameters = { c0 = 1; };"
    "fields = { c = { initial = \"c0\"; }; own = { initial = \"c0\"; };"
    "           u = { initial = \"c0\"; rate = \"c + own\"; }; };"
    "time = { method = \"euler\"; dt = 1; steps = 2; }; checkpoint = { file = \"state.h5\"; };";
static const char ROD[] = "grid = { points = 8; location = \"vertex\"; };"
                          "fields = { u = { rate = \"laplace(u)\"; boundary = \"dirichlet(4 + t)\"; }; };"
                          "time = { method = \"euler\"; dt = 0.25; };";

static double first_value(stpipe_solver *solver, const char *field) {
  double values[POINTS] = {NAN};
  DONE(solver, stpipe_read_field(solver, field, &(stpipe_array){.data = values, .shape = {POINTS}}));
  return values[0];
}

static void write_everywhere(stpipe_solver *solver, const char *field, double value) {
  double values[POINTS];
  for (int i = 0; i < POINTS; i++) values[i] = value;
  DONE(solver, stpipe_write_field(solver, field, &(stpipe_array){.data = values, .shape = {POINTS}}));
}

static void fixed_fields_follow_unless_written(const char *backend) {
  stpipe_solver *solver = loaded(backend, MEDIUM);
  DONE(solver, stpipe_start(solver));
  write_everywhere(solver, "own", 100);
  DONE(solver, stpipe_set_parameter(solver, "c0", 5));
  REFUSED(solver, stpipe_set_parameter(solver, "c00", 5), "did you mean 'c0'");
  EXPECT(first_value(solver, "c") == 5 && first_value(solver, "own") == 100 && first_value(solver, "u") == 1);
  DONE(solver, stpipe_step(solver, 2));
  stpipe_destroy(solver);

  solver = loaded(backend, MEDIUM);
  DONE(solver, stpipe_set_option(solver, "restart", "state.h5"));
  DONE(solver, stpipe_start(solver));
  EXPECT(first_value(solver, "c") == 1 && first_value(solver, "own") == 100 && first_value(solver, "u") == 211);
  stpipe_destroy(solver);
}

static void an_unused_parameter_is_refused_once(void) {
  stpipe_solver *solver = stpipe_create();
  DONE(solver, stpipe_set_parameter(solver, "c00", 5));
  REFUSED(solver, stpipe_load_string(solver, MEDIUM), "did you mean 'c0'");
  DONE(solver, stpipe_load_string(solver, MEDIUM));
  stpipe_destroy(solver);
}

static void written_vertices_take_the_boundary(const char *backend) {
  stpipe_solver *solver = loaded(backend, ROD);
  DONE(solver, stpipe_start(solver));
  DONE(solver, stpipe_step(solver, 4));
  write_everywhere(solver, "u", 0);
  EXPECT(first_value(solver, "u") == 5);
  stpipe_destroy(solver);
}

static void bound_vertices_take_the_boundary(const char *backend) {
  double state[POINTS] = {NAN}, next[POINTS], rate[POINTS], *arrays[] = {state, next, rate};
  stpipe_solver *solver = loaded(backend, ROD);
  for (int role = STPIPE_STATE; role <= STPIPE_RATE; role++)
    DONE(solver, stpipe_bind(solver, "u", role, &(stpipe_array){.data = arrays[role], .shape = {POINTS}}));
  DONE(solver, stpipe_start(solver));
  DONE(solver, stpipe_evaluate_rates(solver, 2));
  EXPECT(rate[0] == 0 && rate[1] == 6 && rate[2] == 0);
  DONE(solver, stpipe_try_step(solver, 4, 0.25, NULL));
  EXPECT(next[0] == 8.25 && next[1] == 2 && next[2] == 0 && isnan(state[0]));
  stpipe_destroy(solver);
}

/* The earlier state cannot be had again, so the test of stability goes on from the present one. */
static void a_written_state_is_tested_for_stability(const char *backend) {
  double ripple[POINTS] = {1, -1, 1, -1, 1, -1, 1, -1};
  stpipe_solver *solver = loaded(backend, "grid = { points = 8; periodic = true; }; time = { dt = 0.8; steps = 50; };"
                                          "fields = { u = { rate = \"laplace(u)\"; }; };");
  DONE(solver, stpipe_start(solver));
  DONE(solver, stpipe_write_field(solver, "u", &(stpipe_array){.data = ripple, .shape = {POINTS}}));
  EXPECT(stpipe_step(solver, 50) == STPIPE_DIVERGED && strstr(stpipe_message(solver), "unstable"));
  stpipe_destroy(solver);
}

/* The host chooses this step, which does not land on the switch, so the error norm must show it. */
static void a_hosts_step_sees_a_switch(const char *backend) {
  double error = 0;
  stpipe_solver *solver = loaded(backend, "fields = { u = { rate = \"t > 0.7\"; }; };"
                                          "time = { method = \"dopri5\"; rtol = 1e-6; };");
  DONE(solver, stpipe_start(solver));
  DONE(solver, stpipe_try_step(solver, 0, 1, &error));
  EXPECT(error > 1);
  stpipe_destroy(solver);
}

int main(int count, char **words) {
  const char *backend = words[count - 1];
  fixed_fields_follow_unless_written(backend);
  an_unused_parameter_is_refused_once();
  written_vertices_take_the_boundary(backend);
  bound_vertices_take_the_boundary(backend);
  a_written_state_is_tested_for_stability(backend);
  a_hosts_step_sees_a_switch(backend);
  return failures;
}
