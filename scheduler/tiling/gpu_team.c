#include "scheduler/tiling/gpu_team.h"

#include "support/tally_result.h"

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

void launch_in_teams(struct launch_needs *needs, const struct group *group, int64_t exchanged) {
  const struct shape *shape = &group->shape;
  needs->reach = EVERYWHERE;
  needs->cooperation = shape->cluster ? COOPERATION_CLUSTERS : COOPERATION_TEAMS;
  if (shape->cluster) return;
  int64_t teams = teams_at_once(group->machine, shape, shape->occupancy);
  needs->together = needs->cover.most_groups = (int)teams * shape->team;
  needs->posted = exchanged;
  needs->zeroed_words += needs->phases * teams * COUNTER_WORDS;
  needs->workspace_words =
      needs->zeroed_words + needs->together * exchanged * group_element_size(group) / sizeof(st_word);
}

const char *team_phrase(struct arena *arena, const struct shape *shape) {
  if (!shape->team) return "";
  return format(arena, shape->cluster ? "a cluster of %d workgroups of " : "%d workgroups of ", shape->team);
}
