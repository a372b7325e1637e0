/* Running a loop's turns. */
#include "runtime/device/solving.h"

#include <math.h>

int64_t take_turns(struct solve *solve) {
  const struct program *turn = solve->system->turn;
  double turns = solve->numbers[NUMBER_TURNS], misfit = INFINITY;
  int64_t taken = 0;
  for (; isfinite(turns) && (double)taken < turns && misfit > 1; taken++) {
    solve->numbers[NUMBER_TURN] = (double)taken;
    const struct executable *executable = run_routine(solve, turn);
    if (turn->scalars.count) misfit = executable_scalar(executable, 0);
  }
  if (turn->scalars.count ? !(misfit <= 1) : !isfinite(turns))
    fail(&solve->executor->context->error, FAULT_SOLUTION, "%s", solve->system->failure);
  return taken;
}
