#include "scheduler/strategies/table_sweeps.h"

#include "scheduler/model/gpu_model.h"
#include "scheduler/tiling/cpu_tiling.h"

#include <math.h>
#include <stdlib.h>

enum { LONGEST_CHASE = 8, LONGEST_CPU_RUN = 4096, LONGEST_SLICE = 1 << 30 };

struct link take_step(struct link *rest) {
  struct link step = {(rest->x > 0) - (rest->x < 0), rest->x ? 0 : (rest->y > 0) - (rest->y < 0), 0};
  rest->x -= step.x;
  rest->y -= step.y;
  return step;
}

link_list links_stored(struct arena *arena, const struct group *group) {
  link_list links = links_followed(arena, group, 0, group->count, false), steps = {0};
  if (!group->shape.own[CHASE]) return links;
  for (int i = 0; i < links.count; i++)
    while (links.at[i].x || links.at[i].y) link_add(arena, &steps, take_step(&links.at[i]));
  return steps;
}

static int farthest_step(const link_list *links) {
  int steps = 0;
  for (int i = 0; i < links->count; i++) steps = GREATER(steps, abs(links->at[i].x) + abs(links->at[i].y));
  return steps;
}

static double estimate_registers(const struct group *group, int links) {
  const struct gpu_weights *w = gpu_weights(group);
  const struct pass *pass = group->passes;
  int reads = pass->taps.count + pass->gathers + pass->columns.count;
  double values = pass->live + fmin(reads * GREATER(group->shape.unroll, 1), w->lookup_reads);
  return needed_registers(group, w->lookup_registers + links, w->lookup_value_registers * values);
}

static void add_forms(struct arena *arena, const struct group *group, struct shape shape, shape_list *shapes) {
  link_list links = links_followed(arena, group, 0, 1, false);
  struct group trial = *group;
  trial.shape = shape;
  if (group->machine->gpu)
    shape.occupancy = roomy_occupancy(group->machine, shape.threads[0] * shape.threads[2],
                                      estimate_registers(&trial, links.count), 0);
  for (shape.own[CHASE] = 0; shape.own[CHASE] <= (farthest_step(&links) > 1); shape.own[CHASE]++)
    for (shape.own[COMPRESS] = 0; shape.own[COMPRESS] <= (links.count > 0); shape.own[COMPRESS]++)
      APPEND(arena, *shapes, shape);
}

static void add_variants(struct arena *arena, const struct group *group, shape_list *shapes) {
  const struct table_form *form = table_form(group);
  bool levels = group->grid->dimensions == AXES;
  /* The forms differ in how they serve the levels of a column, so with one level the plainest will do. */
  if (group->count > 1 || (!levels && (form->indices != INDICES_IN_VARIABLES || form->loop != LOOP_NONE))) return;
  struct shape shape = {.length = form->loop == LOOP_SLICES ? 16 : 0};
  shape.unroll = form->loop != LOOP_NONE;
  for (int width = 64; width <= 256; width *= 2) {
    int *size = group->machine->gpu ? shape.threads : shape.cells;
    size[0] = width;
    size[1] = size[2] = shape.cells[1] = shape.cells[2] = 1;
    if (group->machine->gpu) shape.cells[0] = 1;
    if (group->machine->gpu && levels && form->loop == LOOP_NONE) shape.threads[2] = 256 / width;
    add_forms(arena, group, shape, shapes);
  }
}

static const char *check_shape(const struct group *group, const link_list *links) {
  const struct shape *shape = &group->shape;
  const struct table_form *form = table_form(group);
  if (group->count > 1) return "a sweep runs one stage";
  if ((shape->length > 0) != (form->loop == LOOP_SLICES)) return "slices have a length, and no other sweep has";

  if (shape->own[CHASE] && (group->grid->mesh || farthest_step(links) > LONGEST_CHASE))
    return "pointers are chased only on a grid, and for up to 8 steps";
  if ((double)(links->count + 2) * plane_places(group->placement) > INT32_MAX)
    return "the table would have over 2^31 entries";
  if (!group->machine->gpu) return shape->cells[0] > LONGEST_CPU_RUN ? "a run is 1 to 4096 cells long" : NULL;
  if (shape->threads[0] < 1 || shape->threads[2] < 1 || shape->occupancy < 1)
    return "on a GPU, threads and occupancy are at least 1";
  if (shape->cells[0] != 1 || shape->cells[1] != 1 || shape->cells[2] != 1 || shape->threads[1] != 1)
    return "a thread has one cell, and threads lie along x and z";
  return form->loop == LOOP_WHOLE && shape->threads[2] != 1 ? "a loop over z has one thread along z" : NULL;
}

/* For one point. */
struct traffic {
  double loads, lookups; /* of values and geometry; and of the table's entries */
  double table_bytes;    /* of the table and the geometry, which come again for each slice */
  double chain;          /* loads that must wait for one another */
};

static struct traffic count_traffic(struct arena *arena, const struct group *group, const link_list *links,
                                    double levels) {
  const struct shape *shape = &group->shape;
  const struct pass *pass = group->passes;
  double scatter = group->grid->mesh || group->placement->storage == STORAGE_ZCURVE
                       ? WEIGHT(group->machine, scattered_load)
                       : WEIGHT(group->machine, shifted_load);
  double stored = links_stored(arena, group).count + has_side_walls(group);
  double sharers = table_form(group)->indices == INDICES_SHARED ? GREATER(shape->threads[2], 1) : 1;
  struct traffic traffic = {.loads = pass->loop + scatter * pass->gathers + pass->columns.count / levels,
                            .lookups = (links->count + shape->own[COMPRESS]) / levels / sharers +
                                       (sharers > 1) * links->count};
  for (const struct tap *tap = pass->taps.at; tap < pass->taps.at + pass->taps.count; tap++)
    if (tap->plain && !(group->grid->mesh && leaves_column(&tap->reach)))
      traffic.loads += leaves_column(&tap->reach) ? scatter : 1;
  /* A mesh has few cells whose neighbours lie alike. */
  double entries = !shape->own[COMPRESS] ? stored
                   : group->grid->mesh   ? 1 + WEIGHT(group->machine, distinct_rows) * stored
                                         : 1;
  traffic.table_bytes = 4 * entries + pass->columns.count * group_element_size(group);
  traffic.chain = (1 + shape->own[COMPRESS]) * (shape->own[CHASE] ? farthest_step(links) : 1) * (links->count > 0);
  return traffic;
}

/* Through tables, a level is a list of places and has no axes. A mesh's may be cut into ranges of them. */
static struct cover table_cover(const struct group *group) {
  struct cover cover = plain_cover(group);
  cover.core[2] *= table_levels(group);
  if (!group->grid->mesh)
    cover.across = ceil_divide(box_size(&group->box, 0) * box_size(&group->box, 1), cover.core[0]);
  return cover;
}

static int64_t shared_elements(const struct group *group, const link_list *links) {
  if (table_form(group)->indices != INDICES_SHARED) return 0;
  return aligned_elements(ceil_divide(4L * links->count * group->shape.threads[0], group_element_size(group)));
}

static void time_on_gpu(struct estimate *estimate, const struct group *group, const struct traffic *traffic) {
  const struct gpu_weights *w = gpu_weights(group);
  struct cover cover = table_cover(group);
  const struct machine *machine = group->machine;
  const struct shape *shape = &group->shape;
  double points = (double)box_volume(&group->box), size = group_element_size(group),
         levels = (double)table_levels(group);
  double threads = (double)cover_workgroups(cover, &group->box) * shape_threads(shape);
  double cycle = points / (machine->units * machine->clock);
  double in_flight = fmin((double)shape_threads(shape) * shape->occupancy, threads / machine->units);
  double waiting = w->memory_latency * traffic->chain / levels + w->memory_latency + w->column_latency / levels +
                   point_latency(group, traffic->loads);
  struct demand demands[] = {
      {"memory", memory_seconds(group, estimate->bytes)},
      {"the last cache",
       points * (w->lookup_array_traffic * size * group->arrays + traffic->table_bytes / (double)cover.core[2]) /
           machine->cache_bandwidth * w->lookup_cache},
      {"arithmetic", arithmetic_seconds(group, estimate->flops)},
      {"loads", cycle * (traffic->loads * size / 4 + traffic->lookups + estimate->spilled_bytes / 2) / w->word_rate},
      {"waiting for results", cycle * waiting / in_flight}};
  overlap_demands(estimate, demands, COUNT_OF(demands), w->lookup_sharpness);
  /* The last workgroups leave the chip half idle. */
  estimate->seconds *= 1 + w->lookup_tail * in_flight * machine->units / threads;
}

/* A loop over z leaps from level to level, which a core's caches take badly. */
static void time_on_cpu(struct estimate *estimate, const struct group *group, const struct traffic *traffic) {
  const struct cpu_weights *w = cpu_weights(group);
  double leaps = table_levels(group) > 1 ? w->leap * group->arrays : 0;
  double cycles = w->lookup_operation * (group->cost + traffic->loads + traffic->lookups) + traffic->chain + leaps;
  struct demand demands[] = {
      {"memory", memory_seconds(group, estimate->bytes)},
      {"arithmetic", (double)box_volume(&group->box) * cycles / (group->machine->clock * group->machine->units)}};
  overlap_demands(estimate, demands, COUNT_OF(demands), w->lookup_sharpness);
}

static struct estimate estimate(struct arena *arena, const struct group *group) {
  link_list links = links_followed(arena, group, 0, 1, false);
  const char *fault = check_shape(group, &links);
  if (fault) return refusal(fault);
  struct traffic traffic = count_traffic(arena, group, &links, (double)table_levels(group));
  double points = (double)box_volume(&group->box), levels = (double)box_size(&group->box, 2);
  bool cached = WEIGHT(group->machine, table_cache_margin) * traffic.table_bytes * points / levels <
                (double)group->machine->cache_bytes;
  double slice = fmin((double)table_levels(group) * GREATER(group->shape.threads[2], 1), levels);
  struct estimate estimate = {
      .bytes = points * (group->arrays * group_element_size(group) + traffic.table_bytes / (cached ? levels : slice)),
      .flops = points * group->cost,
      .redundancy = 1};
  /* The levels above and below a slice are read again, and only some are still in the cache. */
  for (int v = 0; v < group->inputs; v++)
    estimate.bytes += WEIGHT(group->machine, slice_halo_traffic) * points * group_element_size(group) *
                      (double)(box_size(&group->values.at[v].need, 2) - 1) / slice;
  if (group->machine->gpu) {
    if (workgroup_refusal(group, -1)) return refusal(workgroup_refusal(group, -1));
    double needed = estimate_registers(group, links.count);
    estimate.local_bytes = shared_elements(group, &links) * group_element_size(group);
    if (estimate.local_bytes > group->machine->group_bytes)
      return refusal("it needs more shared memory than a workgroup has");
    if (shape_threads(&group->shape) * group->shape.occupancy > group->machine->threads)
      return refusal("so many workgroups do not fit on a multiprocessor");
    allot_registers(&estimate, group, shape_threads(&group->shape), needed, needed);
    time_on_gpu(&estimate, group, &traffic);
  } else {
    time_on_cpu(&estimate, group, &traffic);
  }
  estimate.seconds += group->machine->launch_seconds;
  return estimate;
}

static bool applies(const struct machine *machine, const struct placement *placement) {
  (void)machine;
  return uses_tables(placement);
}

static struct launch_needs describe(struct arena *arena, const struct group *group) {
  link_list links = links_followed(arena, group, 0, 1, false);
  if (group->machine->gpu) return gpu_launch(group, table_cover(group), shared_elements(group, &links));
  return plain_launch(group, (int64_t)(gathered_bytes(group) + sizeof(int) * links.count * group->shape.cells[0]));
}

static const char *phrase(struct arena *arena, const struct group *group) {
  const struct shape *shape = &group->shape;
  return format(arena, "%d columns%s, a %s table of %s neighbours",
                group->machine->gpu ? shape->threads[0] : shape->cells[0], levels_phrase(arena, shape),
                shape->own[COMPRESS] ? "compressed" : "plain", shape->own[CHASE] ? "nearest" : "all");
}

/* A core has no threads, and a GPU's thread has one cell. */
static void move_run(struct shape *shape, int *numbers, bool up) {
  if (!shape->threads[0]) move_tile_width(shape, numbers, up);
}

static void move_occupancy(struct shape *shape, int *numbers, bool up) {
  if (shape->threads[0]) move_by_one(shape, numbers, up);
}

static void move_unrolling(struct shape *shape, int *numbers, bool up) {
  if (shape->threads[0]) move_by_factor(shape, numbers, up);
}

static const struct knob knobs[] = {
    {KNOB_BY_AXIS("threads", threads, 0, MOST_GROUP_THREADS)},
    {KNOB_BY_AXIS("cells", cells, 1, WIDEST_CPU_TILE), .moves = {move_run}},
    {KNOB("occupancy", occupancy, 0, MOST_OCCUPANCY), .detail = true, .moves = {move_occupancy}},
    {KNOB("length", length, 0, LONGEST_SLICE), .detail = true, .moves = {move_length}},
    {KNOB("unroll", unroll, 0, MOST_UNROLLING), .detail = true, .moves = {move_unrolling}},
    {KNOB("chase", own[CHASE], 0, 1)},
    {KNOB("compress", own[COMPRESS], 0, 1)},
    {0},
};

#define TABLE_SWEEP(name, description, indices, loop)                                                                  \
  {                                                                                                                    \
    name, description, SCHEDULE_UNFUSED, knobs, "prefetch", &(const struct table_form){indices, loop}, applies,        \
        add_variants, estimate, describe, phrase, .stores_once = false                                                 \
  }

const struct strategy index_variables_strategy =
    TABLE_SWEEP("variables", "sweep with index variables", INDICES_IN_VARIABLES, LOOP_NONE);
const struct strategy naive_lookup_strategy =
    TABLE_SWEEP("naive", "sweep with a lookup for each read", INDICES_AT_EACH_READ, LOOP_NONE);
const struct strategy shared_indices_strategy =
    TABLE_SWEEP("shared-indices", "sweep with shared indices", INDICES_SHARED, LOOP_NONE);
const struct strategy z_loop_strategy =
    TABLE_SWEEP("z-loop", "sweep with a loop over z", INDICES_IN_VARIABLES, LOOP_WHOLE);
const struct strategy z_slices_strategy =
    TABLE_SWEEP("z-slices", "sweep with a sliced loop over z", INDICES_IN_VARIABLES, LOOP_SLICES);
