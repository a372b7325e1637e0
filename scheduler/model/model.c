
#include "scheduler/model/model.h"

#include <math.h>

bool has_walls(const struct group *group) {
  for (int axis = 0; axis < AXES; axis++)
    if (group->interior.lo[axis] > -UNBOUNDED) return true;
  return false;
}

double guarded_excess(const struct group *group) {
  enum { OVERHEAD = 64 }; /* instructions, against which a group that computes only beside walls is measured */
  double plain = 0, guarded = 0;
  for (int p = 0; p < group->count; p++) {
    plain += group->passes[p].plain.code.count;
    guarded += group->passes[p].guarded.code.count;
  }
  return fmax(guarded / (group->cost ? plain : fmax(plain, OVERHEAD)) - 1, 0);
}

double group_array_bytes(const struct group *group) {
  return (double)box_volume(&group->box) * group->arrays * group_element_size(group);
}

bool fits_in_cache(const struct group *group) {
  return WEIGHT(group->machine, cache_margin) * group_array_bytes(group) < (double)group->machine->cache_bytes;
}

double memory_seconds(const struct group *group, double bytes) {
  return bytes / (fits_in_cache(group) ? group->machine->cache_bandwidth : group->machine->bandwidth);
}

double arithmetic_seconds(const struct group *group, double flops) {
  const struct machine *machine = group->machine;
  return flops /
         (machine->units * machine->clock * (group->grid->single ? machine->single_rate : machine->double_rate));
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

static double halo_bytes(const struct group *group) {
  double points = 0;
  for (int v = 0; v < group->inputs; v++) {
    struct box needed = box_sum(group->box, halo_depth(group->placement, group->values.at[v].need));
    points += (double)box_size(&needed, 0) * (double)box_size(&needed, 1) * (double)box_size(&needed, 2) -
              (double)box_volume(&group->box);
  }
  return points * group_element_size(group);
}

static double packed_points(const struct group *group, int node) {
  const struct packing *packing = packing_of(group->graph, node);
  double points = 0;
  for (int s = 0; s < packing->count; s++) {
    struct box held = box_without(box_overlap(packing->slabs[s], group->whole), packing->lacks);
    points += (double)box_volume(&held);
  }
  return points;
}

/* Every strategy reads and writes packed arrays where they lie. */
static struct estimate estimate_with_packed(struct arena *arena, const struct group *group) {
  enum { MOST_GPU_ARRAYS = 400 }; /* their addresses are a kernel's parameters */
  if (group->machine->gpu && group->packed.count && group->arrays + group->packed.count > MOST_GPU_ARRAYS &&
      group->stages->program->steps > 1)
    return refusal("so many steps read more arrays than a kernel can take");
  struct estimate estimate = group->strategy->estimate(arena, group);
  double bytes = 0;
  bool meets_slabs = false;
  for (int i = 0; i < group->packed.count; i++) {
    const struct placement *placement = group_placement_of(group, group->packed.at[i].node);
    double points =
        placement == group->other ? (double)placement->grid->points : packed_points(group, group->packed.at[i].node);
    bytes += points * group_element_size(group) / part_count(placement);
    meets_slabs |= has_slabs(packing_of(group->graph, group->packed.at[i].node));
  }
  if (group->machine->gpu && meets_slabs && group->strategy->schedule != SCHEDULE_UNFUSED)
    estimate.seconds *= gpu_weights(group)->tiles_in_slabs;
  estimate.bytes += bytes;
  estimate.seconds += memory_seconds(group, bytes);
  return estimate;
}

/* Packing and unpacking each read and write a halo. Its journey overlaps the work on the interior. */
struct estimate estimate_with_halos(struct arena *arena, const struct group *group) {
  const struct machine *machine = group->machine;
  struct estimate estimate = estimate_with_packed(arena, group);
  int parts = part_count(group->placement);
  if (estimate.refusal || parts == 1) return estimate;
  double bytes = halo_bytes(group);
  struct demand demands[] = {{estimate.limit, estimate.seconds}, {"halos", bytes / machine->link_bandwidth}};
  overlap_demands(&estimate, demands, COUNT_OF(demands), WEIGHT(machine, halo_sharpness));
  estimate.seconds += (bytes > 0) * machine->link_seconds + WEIGHT(machine, halo_copies) * bytes / machine->bandwidth;
  estimate.seconds *= GREATER(machine->parts, 1);
  estimate.bytes = (estimate.bytes + WEIGHT(machine, halo_copies) * bytes) * parts;
  estimate.flops *= parts;
  return estimate;
}

struct estimate wary_estimate(struct arena *arena, const struct group *group) {
  struct estimate estimate = estimate_with_halos(arena, group);
  estimate.seconds *= 1 + gpu_weights(group)->spill_aversion * fmax(estimate.spilled_bytes - harmless_spill(group), 0);
  estimate.seconds *= 1 + estimate.doubt;
  if (group->strategy->schedule != SCHEDULE_UNFUSED) estimate.seconds *= WEIGHT(group->machine, tile_aversion);
  return estimate;
}
