/* Plane streaming by a team. Its workgroups lie side by side and read each other's edges, so only the whole tile has a
 * halo of repeated work. */
#include "scheduler/strategies/plane_streaming.h"

static void add_variants(struct arena *arena, const struct group *group, shape_list *shapes) {
  static const struct shape rows[] = {{.threads = {128, 1}, .cells = {1, 1}}, {.threads = {256, 1}, .cells = {2, 1}}};
  static const struct shape planes[] = {{.threads = {64, 4}, .cells = {2, 2}}, {.threads = {32, 8}, .cells = {2, 2}},
                                        {.threads = {48, 8}, .cells = {2, 2}}, {.threads = {64, 8}, .cells = {2, 1}},
                                        {.threads = {64, 8}, .cells = {1, 2}}, {.threads = {64, 4}, .cells = {1, 2}},
                                        {.threads = {64, 4}, .cells = {1, 1}}};
  int dimensions = group->grid->dimensions;
  for (int i = 0; i < (dimensions == 3 ? COUNT_OF(planes) : dimensions == 2 ? COUNT_OF(rows) : 0); i++) {
    struct shape shape = dimensions == 3 ? planes[i] : rows[i];
    shape.length = 1;
    shape.cluster = group->machine->largest_cluster > 0;
    for (shape.team = 2; shape.team <= 8; shape.team *= 2) gpu_add_shape(arena, group, shape, shapes);
  }
}

static struct estimate estimate(struct arena *arena, const struct group *group) {
  if (team_refusal(group)) return refusal(team_refusal(group));

  return estimate_planes(arena, group);
}

/* For the pointers to other workgroups' cells, and the tests of what to post. */
static double finding_registers(const struct group *group, const struct gpu_tiling *tiling) {
  const struct gpu_weights *w = gpu_weights(group);
  (void)tiling;
  return w->adjacent_registers + (posts_cells(&group->shape) ? w->posting_registers : 0);
}

static double surcharge(const struct group *group, const struct gpu_tiling *tiling) {
  (void)tiling;
  return 1 + gpu_weights(group)->adjacent_wait;
}

static const struct tile_form form = {.fixed_addresses = true,
                                      .mark_shared = mark_plane_cells,
                                      .finding_registers = finding_registers,
                                      .surcharge = surcharge};

static const struct knob knobs[] = {
    TILE_KNOBS,
    {KNOB("team", team, 2, LARGEST_TEAM), .moves = {move_by_factor}},
    {KNOB("cluster", cluster, 0, 1)},
    {0},
};

const struct strategy team_planes_strategy = {
    .name = "team-planes",
    .description = "plane streaming by a team",
    .schedule = SCHEDULE_MULTI,
    .knobs = knobs,
    .form = &form,
    .applies = applies_to_gpu_grids,
    .variants = add_variants,
    .estimate = estimate,
    .describe = tile_launch,
    .phrase = tile_phrase,
};
