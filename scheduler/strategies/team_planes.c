/* Plane streaming by a team. Its workgroups lie side by side and read each other's edges, so only the whole tile has a
 * halo of repeated work. */
#include "scheduler/tiling/gpu_team.h"

static void add_variants(struct arena *arena, const struct group *group, shape_list *shapes) {
  static const struct shape rows[] = {{.threads = {128, 1}, .cells = {1, 1}}, {.threads = {256, 1}, .cells = {2, 1}}};
  static const struct shape planes[] = {{.threads = {64, 4}, .cells = {2, 2}}, {.threads = {32, 8}, .cells = {2, 2}},
                                        {.threads = {48, 8}, .cells = {2, 2}}, {.threads = {64, 8}, .cells = {2, 1}},
                                        {.threads = {64, 8}, .cells = {1, 2}}, {.threads = {64, 4}, .cells = {1, 2}},
                                        {.threads = {64, 4}, .cells = {1, 1}}};
  int dimensions = group->graph->domain.dimensions;
  for (int i = 0; i < (dimensions == 3 ? COUNT_OF(planes) : dimensions == 2 ? COUNT_OF(rows) : 0); i++) {
    struct shape shape = dimensions == 3 ? planes[i] : rows[i];
    shape.length = 1;
    shape.cluster = group->machine->largest_cluster > 0;
    for (shape.team = 2; shape.team <= 8; shape.team *= 2) gpu_add_shape(arena, group, shape, shapes);
  }
}

static struct estimate estimate(struct arena *arena, const struct group *group) {
  if (team_refusal(group)) return refusal(team_refusal(group));
  if (group->shape.stride || group->shape.height) return refusal("planes have no stride and no height");
  return plane_streaming.estimate(arena, group);
}

const struct strategy team_planes = {
    "team-planes", "plane streaming by a team", ON_GPU, SCHEDULE_MULTI, EXCHANGE_PLANES, ACCESS_NONE, add_variants,
    estimate};
