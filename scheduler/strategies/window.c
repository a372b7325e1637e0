
#include "scheduler/strategies/window.h"

#include "scheduler/model/gpu_model.h"

#include <math.h>

const struct instruction *lone_correlation(const struct body *body) {
  const struct instruction *found = NULL;
  for (const struct instruction *loop = body->code.at; loop < body->code.at + body->code.count; loop++) {
    if (loop->op != OP_CORRELATE) continue;
    if (found || loop->axis) return NULL;
    for (int axis = 0; axis < AXES; axis++)
      if (loop->view.scale[axis] != 1 || loop->view.offset[axis]) return NULL;
    found = loop;
  }
  return found;
}

static bool suits(const struct group *group) {
  const struct instruction *plain = lone_correlation(&group->passes->plain),
                           *guarded = lone_correlation(&group->passes->guarded);
  return group->count == 1 && !group->tallies && plain && guarded && plain->node == guarded->node &&
         plain->table == guarded->table;
}

static void add_variants(struct arena *arena, const struct group *group, shape_list *shapes) {
  for (int threads = 64; threads <= 256 && suits(group); threads *= 2)
    for (int cells = 3; cells <= 15; cells += 4)
      APPEND(arena, *shapes, (struct shape){{threads, 1, 1}, {cells, 1, 1}, .occupancy = 1});
}

static int64_t shared_elements(const struct group *group) {
  return aligned_elements(plain_cover(group).core[0] + group->passes->loop);
}

static struct estimate estimate(struct arena *arena, const struct group *group) {
  const struct gpu_weights *w = gpu_weights(group);
  (void)arena;
  const struct machine *machine = group->machine;
  const struct shape *shape = &group->shape;
  if (!suits(group)) return refusal("a window takes one stage with one long weight table along x, and no reduction");
  if (workgroup_refusal(group, -1)) return refusal(workgroup_refusal(group, -1));
  struct cover cover = plain_cover(group);
  int threads = shape_threads(shape), cells = shape_cells(shape);
  /* An odd count keeps the threads' windows in different banks. */
  if (threads != shape->threads[0] || cells != shape->cells[0] || cells % 2 == 0)
    return refusal("a window has an odd number of cells, and lies along x");
  double points = (double)box_volume(&group->box), words = group_element_size(group) / 4.0, terms = group->passes->loop;
  double groups = (double)cover_workgroups(cover, &group->box), covered = groups * (double)cover.core[0];
  struct estimate estimate = {.bytes = 4 * words * points * group->arrays,
                              .flops = covered * group->cost,
                              .redundancy = covered / points,
                              .local_bytes = shared_elements(group) * group_element_size(group)};
  if (estimate.local_bytes > machine->group_bytes) return refusal("it needs more shared memory than a workgroup has");
  if (groups > INT32_MAX) return refusal("it needs too many workgroups");
  if (gpu_groups_that_fit(machine, threads, 1, estimate.local_bytes) < shape->occupancy)
    return refusal("so many workgroups do not fit on a multiprocessor");
  double needed = needed_registers(group, w->sliding_registers, w->sliding_cell_values * cells + group->passes->live);
  allot_registers(&estimate, group, threads, needed, needed);
  int fit = groups_at_once(&estimate, group, threads);
  double reads = w->sliding_reads * (words + 1) * terms / cells +
                 words * (w->sliding_exchanges + w->sliding_halo * terms / (double)cover.core[0]);
  struct demand demands[] = {{"memory", memory_seconds(group, estimate.bytes)},
                             {"arithmetic", w->sliding_arithmetic * arithmetic_seconds(group, estimate.flops)},
                             {"exchanging cells", covered * (reads + estimate.spilled_bytes / 4) / w->word_rate /
                                                      (machine->units * machine->clock)}};
  overlap_demands(&estimate, demands, COUNT_OF(demands), w->sliding_sharpness);
  estimate.seconds =
      estimate.seconds * (1 + w->sliding_threads / (fit * threads) + w->sliding_groups / fit) + machine->launch_seconds;
  return estimate;
}

static struct launch_needs describe(struct arena *arena, const struct group *group) {
  (void)arena;
  return gpu_launch(group, plain_cover(group), shared_elements(group));
}

static const char *phrase(struct arena *arena, const struct group *group) {
  return cover_phrase(arena, group, plain_cover(group), "");
}

static const struct knob knobs[] = {
    WORKGROUP_KNOBS,
    {0},
};

const struct strategy sliding_window_strategy = {
    .name = "window",
    .description = "sliding window",
    .schedule = SCHEDULE_TILE,
    .knobs = knobs,
    .ignores = "prefetch unroll",
    .applies = applies_to_gpu_grids,
    .variants = add_variants,
    .estimate = estimate,
    .describe = describe,
    .phrase = phrase,
};
