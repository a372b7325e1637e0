#include "scheduler/strategies/hexagons.h"

#include "scheduler/model/gpu_model.h"

#include <math.h>

enum { LARGEST_TILE = 1 << 30, SOUGHT_THREADS = 512 };

static int band_of(const struct group *group, int pass) { return pass / group->shape.own[HEIGHT]; }

static void set_insets(struct hexagon_plan *plan, const struct group *group) {
  int axis = slowest_axis(group->grid);
  for (int t = 0; t < group->taps.count; t++) {
    const struct group_tap *tap = &group->taps.at[t];
    int64_t slope = GREATER(-tap->reach.lo[axis], tap->reach.hi[axis]);
    if (tap->value >= group->inputs) plan->inset[tap->pass] = GREATER(plan->inset[tap->pass], slope);
  }
  for (int p = 0; p < group->count; p++) {
    if (p % group->shape.own[HEIGHT]) plan->inset[p] += plan->inset[p - 1];
    plan->slant = GREATER(plan->slant, plan->inset[p]);
  }
  for (int p = 0; p < group->count; p++) plan->inset[p] -= plan->slant / 2;
}

struct hexagon_plan hexagon_plan_new(struct arena *arena, const struct group *group) {
  struct hexagon_plan plan = {band_of(group, group->count - 1) + 2, NEW(arena, int64_t, group->count),
                              .array = NEW(arena, int, group->values.count)};
  int_list free_from = {0};
  set_insets(&plan, group);
  /* A band is finished only in the phase after its own. */
  for (int v = 0; v < group->values.count; v++) {
    const struct group_value *value = &group->values.at[v];
    plan.array[v] = value->array >= 0 || op_is_reduction(node_at(group->graph, value->node)->op)
                        ? value->array
                        : group->arrays + claim_place(arena, &free_from, band_of(group, value->pass),
                                                      band_of(group, group->values.at[v].last_use) + 2);
  }
  plan.temporaries = free_from.count;
  return plan;
}

static double points_across(const struct group *group) {
  return (double)box_volume(&group->box) / (double)box_size(&group->box, slowest_axis(group->grid));
}

static double estimate_registers(const struct group *group) {
  const struct gpu_weights *w = gpu_weights(group);
  double values = 0;
  for (int p = 0; p < group->count; p++)
    values = fmax(values,
                  w->phased_live_values * group->passes[p].live + w->phased_read_values * group->passes[p].taps.count);
  return needed_registers(group, w->phased_registers, values);
}

/* The most values that wait for a later pass at once. */
static int live_values(const struct group *group) {
  int most = 0;
  for (int p = 0; p < group->count; p++) {
    int live = 0;
    for (int v = 0; v < group->values.count; v++)
      live += group->values.at[v].pass <= p && group->values.at[v].last_use >= p;
    most = GREATER(most, live);
  }
  return most;
}

static void add_widths(struct arena *arena, const struct group *group, struct shape shape, shape_list *shapes) {
  struct group trial = *group;
  trial.shape = shape;
  double layer_bytes = points_across(group) * live_values(group) * group_element_size(group);
  double fitting = (double)group->machine->cache_bytes / layer_bytes /
                   (double)GREATER(teams_at_once(group->machine, &shape, shape.occupancy), 1);
  int64_t narrowest = hexagon_plan_new(arena, &trial).slant + 1;
  for (int divisor = 1; divisor <= 4; divisor *= 2) {
    shape.length = (int)fmin(fmax(fitting / divisor, (double)narrowest), LARGEST_TILE);
    APPEND(arena, *shapes, shape);
  }
}

static void add_variants(struct arena *arena, const struct group *group, shape_list *shapes) {
  const struct machine *machine = group->machine;
  struct shape shape = {{SOUGHT_THREADS, 1, 1}, {1, 1, 1}, .occupancy = 1};
  double registers = estimate_registers(group);
  if (gpu_register_budget(machine, SOUGHT_THREADS, 1) < registers) shape.threads[0] /= 2;
  shape.occupancy = roomy_occupancy(machine, shape.threads[0], registers, 0);
  for (shape.team = 2; shape.team <= machine->units * shape.occupancy; shape.team *= 4) {
    shape.cluster = shape.team <= machine->largest_cluster;
    for (shape.own[HEIGHT] = group->count; shape.own[HEIGHT] >= GREATER(group->count / 2, 1); shape.own[HEIGHT] /= 2)
      add_widths(arena, group, shape, shapes);
  }
}

static const char *check_shape(const struct group *group) {
  const struct shape *shape = &group->shape;
  if (team_refusal(group)) return team_refusal(group);
  const struct grid *grid = group->grid;
  if (!grid->dimensions || part_count(group->placement) > group->placement->cuts[slowest_axis(grid)] + 1)
    return "hexagons need a grid that is cut along its last axis at most";
  if (shape->threads[0] > group->machine->group_threads || shape->threads[0] % group->machine->warp ||
      shape->threads[1] != 1 || shape->threads[2] != 1)
    return "a hexagon's workgroup is one row of whole warps, and no more threads than the device allows";
  if (shape->threads[0] * shape->occupancy > group->machine->threads)
    return "so many workgroups do not fit on a multiprocessor";
  if (shape->own[HEIGHT] > group->count) return "a hexagon's height is at most its stages";
  return shape->length * points_across(group) > LARGEST_TILE ? "a hexagon has at most 2^30 points" : NULL;
}

/* For one point: the arrays that passes read, and how many of those come from main memory. */
struct traffic {
  double reads, misses, loads;
};

static struct traffic count_traffic(struct arena *arena, const struct group *group, double evicted) {
  struct traffic traffic = {0};
  int *last_touch = NEW(arena, int, group->values.count);
  for (int v = 0; v < group->values.count; v++) last_touch[v] = group->values.at[v].pass;
  for (int t = 0; t < group->taps.count; t++) {
    const struct group_tap *tap = &group->taps.at[t];
    int *touched = &last_touch[tap->value];
    traffic.loads += tap->plain;
    if (*touched == tap->pass) continue;
    bool crosses = *touched >= 0 && band_of(group, *touched) != band_of(group, tap->pass);
    traffic.reads++;
    traffic.misses += *touched < 0 ? 1 : fmin(evicted + gpu_weights(group)->crossing_misses * crosses, 1);
    *touched = tap->pass;
  }
  return traffic;
}

static struct estimate estimate(struct arena *arena, const struct group *group) {
  const struct gpu_weights *w = gpu_weights(group);
  const struct machine *machine = group->machine;
  const struct shape *shape = &group->shape;
  if (check_shape(group)) return refusal(check_shape(group));
  struct hexagon_plan plan = hexagon_plan_new(arena, group);
  if (shape->length <= plan.slant) return refusal("a hexagon must be wider than its sides slant");
  double points = (double)box_volume(&group->box), size = group_element_size(group),
         tile = shape->length * points_across(group);
  double tiles = ceil(points / tile / 2), teams = fmin((double)teams_at_once(machine, shape, shape->occupancy), tiles);
  double held = teams * tile * live_values(group) * size / (double)machine->cache_bytes;
  double products = group->values.count - group->inputs - group->tallies;
  struct traffic traffic = count_traffic(
      arena, group, fmax(held - w->resident_cache, 0) + (double)plan.slant / shape->length / group->count);
  struct estimate estimate = {
      .bytes = points * size * (traffic.misses + products), .flops = points * group->cost, .redundancy = 1};
  double needed = estimate_registers(group);
  allot_registers(&estimate, group, shape->threads[0], needed, w->phased_appetite * needed);
  for (int p = 0; p < group->count; p++)
    estimate.bytes += points * (size * group->passes[p].columns.count + 4 * group->passes[p].gathers);
  /* A thread takes one point at a time, and waits for each. */
  double rounds = 2 * ceil(tiles / teams) * group->count, points_each = ceil(tile / shape->team / shape->threads[0]);
  double waiting = (group->grid->dimensions > 1 ? w->phased_latency : w->phased_line_latency) +
                   w->phased_work * point_latency(group, traffic.loads) / group->count +
                   w->phased_spill_latency * estimate.spilled_bytes / 4;
  struct demand demands[] = {
      {"memory", w->phased_memory * memory_seconds(group, estimate.bytes)},
      {"the last cache",
       points * size * (traffic.reads + w->phased_loads * traffic.loads + products) / machine->cache_bandwidth},
      {"arithmetic", w->phased_arithmetic * arithmetic_seconds(group, estimate.flops)},
      {"waiting for results",
       rounds * (points_each * waiting / machine->clock + team_barrier_seconds(group, 1, THROUGH_ARRAYS))}};
  overlap_demands(&estimate, demands, COUNT_OF(demands), w->phased_sharpness);
  estimate.seconds += plan.phases * machine->launch_seconds;
  return estimate;
}

/* They read rows in memory, and so can take a mesh as a line. */
static bool applies(const struct machine *machine, const struct placement *placement) {
  return machine->gpu && !placement->storage;
}

/* In each phase a team takes one of two neighbouring tiles. */
static struct launch_needs describe(struct arena *arena, const struct group *group) {
  const struct shape *shape = &group->shape;
  struct hexagon_plan plan = hexagon_plan_new(arena, group);
  struct cover cover = {.vector = 1, .tiles_per_group = 1, .groups_per_tile = shape->team};
  int axis = slowest_axis(group->grid);
  for (int other = 0; other < AXES; other++)
    cover.core[other] = other == axis ? 2 * (int64_t)shape->length : box_size(&group->box, other);
  cover.overhang[axis] = box_size(&group->reach, axis) + 2 * plan.slant;
  struct launch_needs needs = gpu_launch(group, cover, 0);
  needs.phases = plan.phases;
  needs.temporaries = plan.temporaries;
  needs.reads_outputs = true;
  needs.overshoot = shape->length;
  launch_in_teams(&needs, group, 0);
  return needs;
}

static const char *phrase(struct arena *arena, const struct group *group) {
  const struct shape *shape = &group->shape;
  return format(arena, "%d wide and %d stages high, %s%d threads", shape->length,
                LESSER(2 * shape->own[HEIGHT], group->count), team_phrase(arena, shape), shape->threads[0]);
}

static const struct knob knobs[] = {
    {KNOB_BY_AXIS("threads", threads, 1, MOST_GROUP_THREADS)},
    {KNOB_BY_AXIS("cells", cells, 0, MOST_PATCH_CELLS)}, /* only reported: a thread takes one cell at a time */
    {KNOB("occupancy", occupancy, 1, MOST_OCCUPANCY), .detail = true, .moves = {move_by_one}},
    {KNOB("length", length, 1, LARGEST_TILE), .detail = true, .moves = {move_length}},
    {KNOB("team", team, 2, LARGEST_TEAM), .moves = {move_by_factor}},
    {KNOB("cluster", cluster, 0, 1)},
    {KNOB("height", own[HEIGHT], 1, LARGEST_TILE), .moves = {move_by_one}},
    {0},
};

const struct strategy hexagons_strategy = {
    .name = "hexagons",
    .description = "hexagons",
    .schedule = SCHEDULE_MULTI,
    .knobs = knobs,
    .ignores = "prefetch inbox unroll",
    .applies = applies,
    .variants = add_variants,
    .estimate = estimate,
    .describe = describe,
    .phrase = phrase,
};
