/* Whether the fields are still finite. */
#include "runtime/api/solver.h"

#include <inttypes.h>

enum { FEWEST_UNCHECKED_STEPS = 192, MOST_UNCHECKED_STEPS = 3072, UNCHECKED_CELL_STEPS = 1 << 28 };

const double *measure_peaks(stpipe_solver *solver) {
  const struct executable *health = run_helper(solver, solver->pipeline->health);
  for (int slot = 0; slot < solver->pipeline->fields.count; slot++)
    solver->stepper.peaks[slot] = executable_scalar(health, slot);
  return solver->stepper.peaks;
}

const double *check_finite(stpipe_solver *solver) {
  const struct pipeline *pipeline = solver->pipeline;
  struct progress *progress = &solver->progress;
  const double *peaks = measure_peaks(solver);
  for (int slot = 0; slot < pipeline->fields.count; slot++) {
    const char *name = pipeline->fields.at[slot].name;
    if (isfinite(peaks[slot])) continue;
    if (!progress->now.steps)
      fail(&solver->error, FAULT_SOLUTION, "the initial value of the field '%s' is not finite everywhere", name);
    fail(&solver->error, FAULT_SOLUTION,
         "the field '%s' is no longer finite at t = %.9g (step %" PRId64
         "); it still was at t = %.9g. A smaller dt may help",
         name, progress->now.t, progress->now.steps, progress->checked_at);
  }
  progress->checked_at = progress->now.t;
  return peaks;
}

/* Rare enough to cost under a hundredth of the run. */
static int64_t next_check(const stpipe_solver *solver) {
  int64_t unchecked =
      round_up(UNCHECKED_CELL_STEPS / solver->pipeline->graph->domain.points + 1, FEWEST_UNCHECKED_STEPS);
  return solver->progress.now.steps + LESSER(unchecked, MOST_UNCHECKED_STEPS);
}

void check_health(stpipe_solver *solver, bool at_end) {
  watch_growth(solver, check_finite(solver), at_end);
  solver->progress.next_check = next_check(solver);
}

/* A field that starts from zero has no size to grow from, so it is looked at again as soon as it has one. */
void begin_health_checks(stpipe_solver *solver) {
  bool starts_from_zero = begin_watching_growth(solver, solver->stepper.peaks);
  solver->progress.next_check = starts_from_zero ? solver->progress.now.steps + 1 : next_check(solver);
}
