/* A parameter that changes in single precision is applied rightly, or is refused and left as it was. */
#include "expect.h"

static const char LOSS[] = "precision = \"single\"; grid = { points = 1; }; parameters = { tiny = 1e-46; plain = 1; };"
                           "fields = { u = { initial = 1e23; }; v = { next = \"tiny*u*u + plain*v\"; }; };"
                           "time = { steps = 3; };";

static double after_a_step(stpipe_solver *solver) {
  float value = NAN;
  DONE(solver, stpipe_step(solver, 1));
  DONE(solver, stpipe_read_field(solver, "v", &(stpipe_array){.data = &value, .single = 1, .shape = {1}}));
  return value;
}

int main(void) {
  stpipe_solver *solver = loaded("reference", LOSS);
  DONE(solver, stpipe_start(solver));
  EXPECT(fabs(after_a_step(solver) - 1) < 1e-6);
  DONE(solver, stpipe_set_parameter(solver, "tiny", 1e-47));
  EXPECT(fabs(after_a_step(solver) - 1.1) < 1e-6);
  REFUSED(solver, stpipe_set_parameter(solver, "plain", 1e-46), "single precision");
  EXPECT(fabs(after_a_step(solver) - 1.2) < 1e-6);
  stpipe_destroy(solver);
  return failures;
}
