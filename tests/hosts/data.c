/* Arrays of fields, slabs and data, as a host program sees them. wind.npy has five records, of 8 k + i. */
#include "expect.h"

enum { POINTS = 8 };

static const char PIPELINE[] =
    "grid = { points = 8; }; indices = { n = 2; }; parameters = { place = 1.5; gain = 2; };"
    "functions = { twice = { at = (0, 100); values = (0, \"100*gain\"); }; };"
    "sources = { drip = { points = \"place\"; value = 1; }; };"
    "fields = { wind = { series = { file = \"wind.npy\"; dt = 2; }; };"
    "           f = { over = \"n\"; next = \"f{n} + (n ? drip : twice(x))\"; };"
    "           edge = { within = \"i < 2\"; next = \"edge + 1\"; };"
    "           one = { axes = []; next = \"one + max_x(wind)\"; }; };"
    "monitors = { here = \"at(f{1}, place)\"; };"
    "output = { file = \"line.h5\"; fields = \"f_1\"; points = (1.5, 4.5); every_steps = 1; };"
    "time = { dt = 1; };";

static double value_at(stpipe_solver *solver, const char *field, int i) {
  double values[POINTS] = {NAN};
  DONE(solver, stpipe_read_field(solver, field, &(stpipe_array){.data = values, .shape = {POINTS}}));
  return values[i];
}

int main(int count, char **words) {
  stpipe_solver *solver = loaded(words[count - 1], PIPELINE);
  double ones[POINTS] = {1, 1, 1, 1, 1, 1, 1, 1}, one = NAN;
  const stpipe_array all = {.data = ones, .shape = {POINTS}};
  DONE(solver, stpipe_start(solver));
  DONE(solver, stpipe_advance(solver));
  EXPECT(stpipe_steps(solver) == 1 && value_at(solver, "wind", 3) == 7 && value_at(solver, "f_0", 2) == 5);

  REFUSED(solver, stpipe_write_field(solver, "wind", &all), "from its series");
  DONE(solver, stpipe_write_field(solver, "edge", &all));
  DONE(solver, stpipe_set_parameter(solver, "place", 4.5));
  DONE(solver, stpipe_set_parameter(solver, "gain", 10));
  DONE(solver, stpipe_step(solver, 3));
  EXPECT(value_at(solver, "f_1", 1) == 1 && value_at(solver, "f_1", 4) == 3 && stpipe_monitor_value(solver, 0) == 3);
  EXPECT(value_at(solver, "f_0", 2) == 80 && value_at(solver, "edge", 1) == 4 && value_at(solver, "edge", 2) == 0);
  DONE(solver, stpipe_read_field(solver, "one", &(stpipe_array){.data = &one, .shape = {1}}));
  EXPECT(one == 7 + 11 + 15 + 19);

  EXPECT(stpipe_step(solver, 5) == STPIPE_DIVERGED && strstr(stpipe_message(solver), "from t = 0 to 8"));
  stpipe_destroy(solver);
  return failures;
}
