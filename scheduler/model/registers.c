#include "scheduler/model/registers.h"

#include <math.h>

double needed_registers(const struct group *group, double fixed, double values) {
  double guess = fixed + gpu_weights(group)->reduction_registers * group->tallies + values * group_words(group);
  return guess * group->machine->register_appetite * (1 + group->shortfall);
}

int roomy_occupancy(const struct machine *machine, int threads, double needed, int64_t shared_bytes) {
  return GREATER(gpu_groups_that_fit(machine, threads, (int)fmin(needed, MOST_REGISTERS), shared_bytes), 1);
}

/* The guess may be wrong either way, so some spills are expected even where it just fits. */
static double expected_excess(const struct gpu_weights *w, double needed, double budget) {
  double doubt = w->register_doubt * needed;
  return doubt * log1p(exp((needed - budget) / doubt));
}

void allot_registers(struct estimate *estimate, const struct group *group, int threads, double needed, double wanted) {
  double budget = gpu_register_budget(group->machine, threads, group->shape.occupancy);
  const struct usage *compiled = &group->compiled;
  estimate->needed_registers = needed;
  estimate->register_budget = budget;
  estimate->registers = compiled->registers ? compiled->registers : fmin(fmax(needed, wanted), budget);
  estimate->spilled_bytes =
      compiled->registers ? compiled->spilled_bytes : 4 * expected_excess(gpu_weights(group), needed, budget);
}

int groups_at_once(const struct estimate *estimate, const struct group *group, int threads) {
  return GREATER(gpu_groups_that_fit(group->machine, threads, (int)estimate->registers, estimate->local_bytes), 1);
}
