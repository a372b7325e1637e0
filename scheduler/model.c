/* The parts of the cost model that all strategies share. */
#include "scheduler/group.h"

#include <math.h>

bool fits_in_cache(const struct group *group) {
  return 2 * (double)box_volume(&group->box) * group->arrays * group_element_size(group) <
         (double)group->machine->cache_bytes;
}

double memory_seconds(const struct group *group, double bytes) {
  return bytes / (fits_in_cache(group) ? group->machine->cache_bandwidth : group->machine->bandwidth);
}

double arithmetic_seconds(const struct group *group, double flops) {
  const struct machine *machine = group->machine;
  return flops / (machine->units * machine->clock *
                  (group->graph->domain.single ? machine->single_rate : machine->double_rate));
}

void overlap_demands(struct estimate *estimate, const struct demand *demands, int count, double sharpness) {
  double sum = 0, longest = -1;
  for (int i = 0; i < count; i++) {
    sum += pow(demands[i].seconds, sharpness);
    if (demands[i].seconds > longest) estimate->limit = demands[i].name;
    longest = fmax(longest, demands[i].seconds);
  }
  estimate->seconds = pow(sum, 1 / sharpness);
}
