/* Uses the installed header as a host program would. It prints only what fails. */
#include "expect.h"

static void misuse_leaves_the_solver_usable(stpipe_solver *solver) {
  EXPECT(stpipe_start(NULL) == STPIPE_BAD_INPUT);
  EXPECT(stpipe_advance(solver) == STPIPE_BAD_INPUT);
  EXPECT(stpipe_set_option(solver, "threads", "many") == STPIPE_BAD_INPUT);
  EXPECT(stpipe_load_file(solver, "absent.cfg") == STPIPE_BAD_INPUT);
  EXPECT(strstr(stpipe_message(solver), "absent.cfg") != NULL);
}

static void integrate(stpipe_solver *solver, const char *path) {
  EXPECT(!stpipe_set_option(solver, "backend", "cpu"));
  EXPECT(!stpipe_override(solver, "output.every_steps=40"));
  EXPECT(!stpipe_load_file(solver, path));
  EXPECT(!stpipe_start(solver));
  int stops = 0;
  for (; stops < 9 && !stpipe_finished(solver); stops++) EXPECT(!stpipe_advance(solver));
  EXPECT(stops == 3 && stpipe_steps(solver) == 100);
  EXPECT(fabs(stpipe_monitor_value(solver, 0) - 0.3401498419689232) < 1e-13);
  EXPECT(stpipe_monitor_name(solver, 1) == NULL);
}

int main(int count, char **words) {
  for (int round = 0; round < 2 && count > 1; round++) {
    stpipe_solver *solver = stpipe_create();
    misuse_leaves_the_solver_usable(solver);
    integrate(solver, words[1]);
    stpipe_destroy(solver);
  }
  return failures || count < 2;
}
