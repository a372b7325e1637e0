#include "scheduler/tiling/gpu_team.h"

#include <math.h>

const char *team_unavailable(const struct machine *machine, bool cluster) {
  if (cluster) return machine->largest_cluster ? NULL : "this device has no clusters of workgroups";
  return machine->cooperative
             ? NULL
             : "this device cannot promise that workgroups run at once, so they may not wait for each other";
}

const char *team_refusal(const struct group *group) {
  const struct machine *machine = group->machine;
  const struct shape *shape = &group->shape;

  if (team_unavailable(machine, shape->cluster)) return team_unavailable(machine, shape->cluster);
  if (shape->cluster && shape->team > machine->largest_cluster) return "this device has no cluster of that size";
  return teams_at_once(machine, shape, shape->occupancy) ? NULL : "the team does not fit on the chip at once";
}

/* A cluster lies within one section of the chip, and the sections' sizes are uneven. */
static int units_for_clusters(const struct machine *machine, int team) {
  return team <= 2 ? machine->units : GREATER(machine->units * (team <= 8 ? 30 : 28) / 33, team);
}

int64_t teams_at_once(const struct machine *machine, const struct shape *shape, int fit) {
  if (!shape->cluster) return (int64_t)machine->units * shape->occupancy / shape->team;
  return (int64_t)units_for_clusters(machine, shape->team) * fit / shape->team;
}

/* Measured on an H100. Other workgroups on the multiprocessor fill some of the wait. */
double team_barrier_seconds(const struct group *group, int fit) {
  const struct shape *shape = &group->shape;
  double alone = !shape->cluster        ? 0.3e-6 + 2e-9 * shape->team + 7e-4 / (shape->threads[0] * shape->threads[1])
                 : keeps_patches(group) ? 0.3e-6
                                        : 1e-6;
  return alone / pow(fit, 0.5);
}
