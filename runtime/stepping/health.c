/* Whether the fields are still finite. */
#include "runtime/stepping/stepping.h"

#include <inttypes.h>

enum { FEWEST_UNCHECKED_STEPS = 192, MOST_UNCHECKED_STEPS = 3072, UNCHECKED_CELL_STEPS = 1 << 28 };

const double *measure_peaks(struct stepper *stepper) {
  const struct executable *health = run_helper(stepper, stepper->pipeline->health);
  for (int slot = 0; slot < stepper->pipeline->fields.count; slot++)
    stepper->peaks[slot] = executable_scalar(health, slot);
  return stepper->peaks;
}

const double *check_finite(struct stepper *stepper) {
  const struct pipeline *pipeline = stepper->pipeline;
  struct progress *progress = &stepper->progress;
  const double *peaks = measure_peaks(stepper);
  for (int slot = 0; slot < pipeline->fields.count; slot++) {
    const char *name = pipeline->fields.at[slot].name;
    if (isfinite(peaks[slot])) continue;
    if (!progress->now.steps)
      fail(&stepper->context->error, FAULT_SOLUTION, "the initial value of the field '%s' is not finite everywhere",
           name);
    fail(&stepper->context->error, FAULT_SOLUTION,
         "the field '%s' is no longer finite at t = %.9g (step %" PRId64
         "); it still was at t = %.9g. A smaller dt may help",
         name, progress->now.t, progress->now.steps, progress->checked_at);
  }
  progress->checked_at = progress->now.t;
  return peaks;
}

/* Rare enough to cost under a hundredth of the run. */
static int64_t next_check(const struct stepper *stepper) {
  int64_t unchecked =
      round_up(UNCHECKED_CELL_STEPS / stepper->pipeline->graph->domain.points + 1, FEWEST_UNCHECKED_STEPS);
  return stepper->progress.now.steps + LESSER(unchecked, MOST_UNCHECKED_STEPS);
}

void check_health(struct stepper *stepper, bool at_end) {
  watch_growth(stepper, check_finite(stepper), at_end);
  stepper->progress.next_check = next_check(stepper);
}

/* A field that starts from zero has no size to grow from, so it is looked at again as soon as it has one. */
void begin_health_checks(struct stepper *stepper) {
  bool starts_from_zero = begin_watching_growth(stepper, stepper->peaks);
  stepper->progress.next_check = starts_from_zero ? stepper->progress.now.steps + 1 : next_check(stepper);
}
