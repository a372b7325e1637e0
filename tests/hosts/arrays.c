/* Fields, parameters, bound arrays and a C function, each against the reference interpreter. usage: arrays BACKEND */
#include "expect.h"

#include <sys/mman.h>

enum { NX = 20, NY = 9, CELLS = NX * NY, STEPS = 3 };

static const char WAVE[] =
    "grid = { points = [20, 9]; periodic = [\"y\"]; }; parameters = { c = 0.3; gap = 1; };"
    "fields = { u = { initial = \"random()\"; rate = \"c*laplace(u) + old + t\"; boundary = \"neumann(t)\"; };"
    "old = { initial = \"0.1*x\"; next = \"u[0, gap]\"; }; };"
    "time = { method = \"bs32\"; dt = 0.125; }; monitors = { size = \"rms(u)\"; };";

static stpipe_array grid_of(double *data) { return (stpipe_array){.data = data, .shape = {NX, NY}}; }

static void take_reference_steps(double c, int steps, double *u) {
  stpipe_solver *solver = loaded("reference", WAVE);
  stpipe_array array = grid_of(u);
  DONE(solver, stpipe_set_parameter(solver, "c", c) || stpipe_start(solver) || stpipe_step(solver, steps) ||
                   stpipe_read_field(solver, "u", &array));
  stpipe_destroy(solver);
}

static void count_compiles(void *count, stpipe_note_kind kind, const char *text) {
  *(int *)count += kind == STPIPE_DETAIL && strstr(text, "compiled");
}

static void misuse_is_refused(stpipe_solver *solver, double *data) {
  REFUSED(solver, stpipe_read_field(solver, "u", NULL), "array");
  REFUSED(solver, stpipe_read_field(solver, "olt", &(stpipe_array){.data = data}), "did you mean 'old'");
  REFUSED(solver, stpipe_write_field(solver, "u", &(stpipe_array){.data = data, .shape = {NY, NX}}),
          "9 x 20 x 1, but 20 x 9 x 1");
  REFUSED(solver, stpipe_write_field(solver, "u", &(stpipe_array){.data = data, .shape = {NX, NY}, .single = 1}),
          "double");
  REFUSED(solver, stpipe_set_parameter(solver, "gap", 2), "offset");
  REFUSED(solver, stpipe_set_parameter(solver, "absent", 2), "no parameter");
  REFUSED(solver, stpipe_advance_to(solver, -1), "forward");
  REFUSED(solver, stpipe_advance(solver), "no end");
  REFUSED(solver, stpipe_accept_step(solver), "no step");
  REFUSED(solver, stpipe_start(solver), "already");
}

static void parameters_and_strided_fields(const char *backend) {
  double expected[CELLS] = {0}, found[CELLS] = {0}, transposed[CELLS] = {0};
  int compiles = 0;
  stpipe_array plain = grid_of(found), by_columns = {.data = transposed, .shape = {NX, NY}, .strides = {NY, 1}};
  stpipe_solver *solver = loaded(backend, WAVE);
  DONE(solver, stpipe_set_option(solver, "blocks", "2") || stpipe_start(solver));
  stpipe_listen(solver, count_compiles, &compiles);
  misuse_is_refused(solver, found);
  DONE(solver, stpipe_read_field(solver, "u", &by_columns) || stpipe_read_field(solver, "u", &plain));
  EXPECT(transposed[3 * NY + 2] == found[2 * NX + 3]);
  found[7] = NAN;
  DONE(solver, stpipe_write_field(solver, "u", &plain) || stpipe_write_field(solver, "u", &by_columns));
  DONE(solver,
       stpipe_set_parameter(solver, "c", 0.2) || stpipe_step(solver, STEPS) || stpipe_read_field(solver, "u", &plain));
  take_reference_steps(0.2, STEPS, expected);
  EXPECT(are_equal(found, expected, CELLS) && !compiles && stpipe_time(solver) == 0.375);
  stpipe_destroy(solver);
}

/* An array that ends where readable memory does, or begins there. */
static double *fenced(int bytes, int at_end) {
  char *pages = mmap(NULL, 3 << 16, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + (1 << 16), 1 << 16, PROT_READ | PROT_WRITE);
  return (double *)(pages + (at_end ? (2 << 16) - bytes : 1 << 16));
}

/* With a stride of 2 along x, the arrays must be copied. */
static void bound_arrays(const char *backend, int stride) {
  double expected[CELLS] = {0}, *data[] = {fenced(stride * CELLS * 8, 0), fenced(stride * CELLS * 8, 1)}, error = 0;
  stpipe_array state = {.data = data[0], .shape = {NX, NY}, .strides = {stride}}, next = state;
  next.data = data[1];
  take_reference_steps(0.3, 0, expected);
  for (size_t i = 0; i < CELLS; i++) data[0][stride * i] = expected[i];
  stpipe_solver *solver = loaded(backend, WAVE);
  DONE(solver, stpipe_bind(solver, "u", STPIPE_STATE, &state) || stpipe_start(solver));
  REFUSED(solver, stpipe_try_step(solver, 0, 0.125, NULL), "NEXT");
  REFUSED(solver, stpipe_step(solver, 1), "stpipe_try_step");
  DONE(solver, stpipe_bind(solver, "u", STPIPE_NEXT, &state));
  REFUSED(solver, stpipe_try_step(solver, 0, 0.125, NULL), "STATE array");
  DONE(solver, stpipe_bind(solver, "u", STPIPE_NEXT, &next) || stpipe_try_step(solver, 0, 7, &error));
  EXPECT(isnan(error));
  DONE(solver, stpipe_try_step(solver, 0, 0.125, NULL) || stpipe_accept_step(solver));
  for (int step = 1; step < STEPS; step++) DONE(solver, stpipe_queue_step(solver, 0.125 * step, 0.125));
  DONE(solver, stpipe_wait(solver));
  take_reference_steps(0.3, STEPS, expected);
  for (size_t i = 0; i < CELLS; i++) EXPECT(data[STEPS % 2][stride * i] == expected[i]);
  EXPECT(!stpipe_copied_bytes(solver) == (stride == 1 && (!strcmp(backend, "cpu") || !strcmp(backend, "emulator"))));
  stpipe_destroy(solver);
}

enum { LENGTH = 9001, DISTANCE = 70 };

static void chain(void *context, double t, const double *y, double *dydt, int64_t first, int64_t end) {
  (void)context;
  for (int64_t i = first; i < end; i++)
    dydt[i] = t + (i >= DISTANCE ? y[i - DISTANCE] : 1) - y[i] * y[i + DISTANCE < LENGTH ? i + DISTANCE : i];
}

static void integrate_chain(const char *option, const char *value, double *y) {
  stpipe_solver *solver = stpipe_create();
  DONE(solver, stpipe_set_option(solver, option, value) || stpipe_set_option(solver, "blocks", "3") ||
                   stpipe_set_system(solver, LENGTH, DISTANCE, chain, NULL) ||
                   stpipe_override(solver, "fields.y.initial=random()") ||
                   stpipe_load_string(solver, "time = { method = \"dopri5\"; rtol = 1e-6; };") ||
                   stpipe_start(solver) || stpipe_advance_to(solver, 1) ||
                   stpipe_read_field(solver, "y", &(stpipe_array){.data = y, .shape = {LENGTH}}));
  stpipe_destroy(solver);
}

static void a_function_gives_the_same_bytes_under_every_schedule(void) {
  static double expected[LENGTH], found[LENGTH];
  const char *schedules[] = {"unfused", "tile", "multi"};
  integrate_chain("backend", "reference", expected);
  for (int i = 0; i < 3; i++) {
    integrate_chain("schedule", schedules[i], found);
    EXPECT(are_equal(found, expected, LENGTH) && found[0] > 0);
  }
}

int main(int count, char **words) {
  if (count < 2) return 1;
  parameters_and_strided_fields(words[1]);
  bound_arrays(words[1], 1);
  bound_arrays(words[1], 2);
  if (!strcmp(words[1], "cpu")) a_function_gives_the_same_bytes_under_every_schedule();
  return failures > 0;
}
