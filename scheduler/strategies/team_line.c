#include "scheduler/strategies/team_line.h"

#include "scheduler/strategies/line_streaming.h"

#include <math.h>
#include <stdlib.h>

enum { SHORTEST_SOUGHT_STRIDE = 32, NEAR_READS = 256 };

int64_t line_residue(const struct shape *shape, int64_t offset) {
  int64_t period = (int64_t)shape->team * shape->own[STRIDE];
  return wrap_index(offset + period / 2, period) - period / 2;
}

/* The reads for one point that land in another workgroup. */
static double line_remote_reads(const struct group *group) {
  double reads = 0;
  for (int t = 0; t < group->taps.count; t++)
    if (group->taps.at[t].plain)
      reads +=
          fmin((double)llabs(line_residue(&group->shape, group->taps.at[t].reach.lo[0])) / group->shape.own[STRIDE], 1);
  return reads;
}

static int best_stride(const struct group *group, struct shape shape) {
  struct group trial = *group;
  double fewest = INFINITY;
  trial.shape = shape;
  for (trial.shape.own[STRIDE] = shape.threads[0]; trial.shape.own[STRIDE] >= SHORTEST_SOUGHT_STRIDE;
       trial.shape.own[STRIDE] /= 2) {
    double reads = line_remote_reads(&trial);
    if (reads < fewest) shape.own[STRIDE] = trial.shape.own[STRIDE];
    fewest = fmin(fewest, reads);
  }
  return shape.own[STRIDE];
}

/* A team much larger than the reach calls for only waits longer. */
static void add_teams(struct arena *arena, const struct group *group, struct shape shape, shape_list *shapes) {
  int largest = shape.cluster ? group->machine->largest_cluster : 2 * group->machine->units;
  int64_t reach = box_size(&group->reach, 0), chunk = (int64_t)shape.threads[0] * shape.cells[0];
  for (shape.team = 2; shape.team <= largest && (shape.team == 2 || shape.team * chunk <= 2 * reach); shape.team *= 2) {
    if (reach > 32 * chunk * shape.team) continue;
    shape.own[STRIDE] = best_stride(group, shape);
    gpu_add_shape(arena, group, shape, shapes);
  }
}

static void add_variants(struct arena *arena, const struct group *group, shape_list *shapes) {
  if (group->grid->dimensions != 1) return;
  bool near = box_size(&group->reach, 0) < NEAR_READS;
  for (int cluster = 0; cluster < 2; cluster++)
    for (int threads = near ? 512 : 256; threads <= (near ? 512 : MOST_GROUP_THREADS); threads *= 2)
      for (int cells = 1; cells <= 4 && !team_unavailable(group->machine, cluster); cells *= 2)
        add_teams(arena, group, (struct shape){{threads, 1}, {cells, 1}, .length = 1, .cluster = cluster}, shapes);
}

static bool is_power_of_two(int number) { return number > 0 && !(number & (number - 1)); }

static struct estimate estimate(struct arena *arena, const struct group *group) {
  const struct shape *shape = &group->shape;
  if (team_refusal(group)) return refusal(team_refusal(group));
  if (!is_power_of_two(shape->team) || !is_power_of_two(shape->own[STRIDE]) || shape->own[STRIDE] > shape->threads[0])
    return refusal("along a line, team and stride are powers of two, and the stride is at most the threads");
  return estimate_line(arena, group);
}

static void move_stride(struct shape *shape, int *numbers, bool up) {
  move_by_factor(shape, numbers, up);
  *numbers = LESSER(*numbers, shape->threads[0]);
}

/* A cycle through the team keeps its length, so that the same reads stay in their workgroup. */
static void move_team(struct shape *shape, int *numbers, bool up) {
  move_by_factor(shape, numbers, up);
  move_stride(shape, &shape->own[STRIDE], !up);
}

static double foreign_reads(const struct group *group, const struct gpu_tiling *tiling) {
  return patch_foreign_reads(group, tiling) +
         gpu_weights(group)->remote_read * line_remote_reads(group) * tiling->cells;
}

/* For the pointers to other workgroups' cells, and the tests of what to post. */
static double finding_registers(const struct group *group, const struct gpu_tiling *tiling) {
  const struct gpu_weights *w = gpu_weights(group);
  (void)tiling;
  return w->cyclic_registers + (posts_cells(&group->shape) ? w->posting_registers : 0);
}

static double surcharge(const struct group *group, const struct gpu_tiling *tiling) {
  (void)tiling;
  return 1 + gpu_weights(group)->cyclic_wait / GREATER(group->shape.own[STRIDE], SHORTEST_SOUGHT_STRIDE);
}

static const struct tile_form form = {.scattered = true,
                                      .mark_shared = mark_line_cells,
                                      .foreign_reads = foreign_reads,
                                      .finding_registers = finding_registers,
                                      .surcharge = surcharge};

static const struct knob knobs[] = {
    TILE_KNOBS,
    {KNOB("team", team, 2, LARGEST_TEAM), .moves = {move_team}},
    {KNOB("cluster", cluster, 0, 1)},
    {KNOB("stride", own[STRIDE], 1, MOST_GROUP_THREADS), .detail = true, .moves = {move_stride}},
    {0},
};

const struct strategy team_line_strategy = {
    .name = "team-line",
    .description = "line streaming by a team",
    .schedule = SCHEDULE_MULTI,
    .knobs = knobs,
    .form = &form,
    .applies = applies_to_gpu_grids,
    .variants = add_variants,
    .estimate = estimate,
    .describe = tile_launch,
    .phrase = tile_phrase,
};
