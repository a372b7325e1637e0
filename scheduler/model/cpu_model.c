
#include "scheduler/model/cpu_model.h"

#include <math.h>

#define MOST_SCRATCH ((int64_t)1 << 29)

/* The points that one core's tile really covers along each axis. */
static void tile_extents(const struct group *group, double extents[AXES]) {
  const struct grid *grid = group->grid;
  for (int axis = 0; axis < AXES; axis++) {
    int64_t block =
        ceil_divide(box_size(&group->box, axis),
                    axis == cpu_cut_axis(group->placement) && !group->shape.team ? group->machine->units : 1);
    bool marches = axis > 0 && axis >= grid->dimensions - 1;
    int64_t tile = !marches ? group->shape.cells[axis] : group->shape.team ? GREATER(group->shape.length, 1) : block;
    extents[axis] = (double)block / (double)ceil_divide(block, tile);
  }
}

static double overshoot(const double extents[AXES], const struct box *need) {
  double ratio = 1;
  for (int axis = 0; axis < AXES; axis++) ratio *= 1 + (double)(box_size(need, axis) - 1) / extents[axis];
  return ratio;
}

struct pass_load {
  double reads, rows, edge_cells; /* per point: loads; separate rows that they touch; per row: cells beside a wall */
};

static struct pass_load pass_load(const struct group *group, int p) {
  const struct cpu_weights *w = cpu_weights(group);
  const struct pass *pass = &group->passes[p];
  struct pass_load load = {.reads = pass->loop};
  bool scalar_edges = (cpu_form(group)->in_place || !group->grid->periodic[0]) && !has_vector_edges(group, p);
  for (int t = 0; t < pass->taps.count; t++) {
    const struct tap *tap = &pass->taps.at[t];
    if (!tap->plain) continue;
    load.reads += tap->reach.lo[0] % 8 ? w->unaligned_load : 1;
    load.rows += tap->reach.lo[0] == 0 || (double)box_size(&group->reach, 0) > w->far_reach;
    if (scalar_edges) load.edge_cells = fmax(load.edge_cells, 2 * fabs((double)tap->reach.lo[0]));
  }
  return load;
}

static double vector_lanes(const struct group *group) {
  return (group->grid->single ? group->machine->single_rate : group->machine->double_rate) / 2;
}

/* Cycles of one core for one point of the grid. */
static double pass_cycles(const struct group *group, int p, double width, double cycles_per_line) {
  const struct cpu_weights *w = cpu_weights(group);
  const struct pass *pass = &group->passes[p];
  struct pass_load load = pass_load(group, p);
  double products = pass->products.count;
  const bool *periodic = group->grid->periodic;
  bool wraps_rows = cpu_form(group)->in_place && (periodic[1] || periodic[2]);
  double pointers = wraps_rows && load.rows > w->pointer_registers ? load.rows : 0;
  double spills =
      pass->live > w->vector_registers ? w->spilled_operations * pass->cost + w->spilled_loads * load.reads : 0;
  double vector = w->operation * pass->cost + w->load * load.reads + w->store * products + w->pointer * pointers +
                  w->spill * spills;
  double traffic = cycles_per_line * (load.rows + w->store_lines * products) * group_element_size(group) / CACHE_LINE;
  double edges =
      w->edge * load.edge_cells * (pass->cost + w->edge_load * load.reads) / (double)box_size(&group->box, 0);
  return vector / vector_lanes(group) + traffic + edges + (w->row + w->row_pointer * (load.rows + products)) / width;
}

static double ramp(double x) { return fmin(fmax(x, 0), 1); }

/* The share of the last cache that the cores fill, with so many bytes each. */
static double last_share(const struct machine *machine, double bytes) {
  return bytes * machine->units / (double)machine->cache_bytes;
}

/* The cycles that a cache line adds, from whichever cache holds the tile. */
static double line_cycles(const struct machine *machine, double bytes) {
  const struct cpu_weights *w = &machine->cpu_weights;
  double own = bytes / (double)machine->local_bytes, last = last_share(machine, bytes);
  return w->beyond_first * (bytes > w->first_cache_bytes) + w->beyond_own * ramp(own - w->own_onset) +
         w->beyond_last * ramp(last - w->last_onset) + w->far_beyond_last * ramp(last / 2 - w->far_onset);
}

/* A sweep has no rings, but counts on its cache to hold the rows that it will read again. */
static double reused_bytes(const struct group *group, const struct cpu_tiling *tiling, const double extents[AXES]) {
  double bytes = (double)tiling->bytes;
  for (int v = 0; v < group->inputs && !tiling->rings[v].slots; v++) {
    double rows = group->grid->dimensions == 3 ? extents[1] + (double)box_size(&group->values.at[v].need, 1) : 1;
    bytes += (tiling->flow.values[v].depth + 1) * rows * (extents[0] + (double)box_size(&group->values.at[v].need, 0)) *
             group_element_size(group);
  }
  return bytes;
}

/* The weights come from machines whose last cache was mostly free, and they flatter tiles with much halo. */
static double tile_doubt(const struct group *group, double held_bytes, double moved_bytes) {
  const struct cpu_weights *w = cpu_weights(group);
  double once = group_array_bytes(group);
  return w->cache_aversion * fmax(last_share(group->machine, held_bytes) - 1 / w->cache_margin, 0) +
         w->halo_aversion * (moved_bytes - once) / fmax(once, 1);
}

struct estimate cpu_estimate_tile(struct arena *arena, const struct group *group) {
  const struct cpu_weights *w = cpu_weights(group);
  const struct machine *machine = group->machine;
  const int *cells = group->shape.cells;
  if (cells[0] % CPU_TILE_STEP || cells[1] > 4096)
    return refusal("a tile is a multiple of 16 cells wide, and 1 to 4096 high");
  if (!cpu_form(group)->in_place &&
      (double)box_size(&group->reach, 0) * (double)box_size(&group->reach, 1) * (double)box_size(&group->reach, 2) >
          MOST_SCRATCH)
    return refusal("the halo is too large for a core's cache");
  struct cpu_tiling tiling = cpu_tiling_new(arena, group);
  if (tiling.bytes > MOST_SCRATCH) return refusal("the tile is too large for a core's cache");
  double extents[AXES], points = (double)box_volume(&group->box), size = group_element_size(group), cycles = 0;
  tile_extents(group, extents);
  double held = group->shape.team ? (double)tiling.bytes / machine->units : reused_bytes(group, &tiling, extents);
  /* A shared tile passes from core to core, and so is never nearer than the last cache. */
  double per_line = line_cycles(machine, held) + (group->shape.team ? w->handed_line : 0);
  struct estimate estimate = {.local_bytes = tiling.bytes, .bytes = points * size * (group->arrays - group->inputs)};
  for (int v = 0; v < group->inputs; v++) {
    double ratio = overshoot(extents, &group->values.at[v].need);
    bool far = (double)box_size(&group->values.at[v].need, 0) > extents[0] && !tiling.rings[v].slots;
    estimate.bytes += points * size * (far ? 1 : ratio);
    if (tiling.rings[v].slots) cycles += ratio * size / CACHE_LINE * w->copy;
  }
  for (int p = 0; p < group->count; p++) {
    double ratio = overshoot(extents, &group->need[p]);
    estimate.flops += points * ratio * group->passes[p].cost;
    estimate.redundancy += ratio / group->count;
    cycles += ratio * pass_cycles(group, p, extents[0], per_line);
  }
  cycles +=
      (w->division * group->division_cost + w->function * group->function_cost + w->widened * group->widened_cost) *
      estimate.redundancy / vector_lanes(group);
  estimate.doubt = tile_doubt(group, held, estimate.bytes);
  /* Short rows defeat the hardware's prefetching. */
  double streaming = group->grid->dimensions > 1 && extents[0] < (double)box_size(&group->box, 0)
                         ? 1 + w->short_row_bytes / (extents[0] * size)
                         : 1;
  double fetched = w->fetched_stores * points * size * (group->arrays - group->inputs);
  double crowding = pow(machine->units, w->crowded_memory) * (1 + w->stream * group->arrays);
  struct demand demands[] = {
      {"memory", w->memory * streaming * crowding * memory_seconds(group, estimate.bytes + fetched)},
      {"arithmetic", points * cycles * pow(machine->units, w->crowded_cores) / (machine->clock * machine->units)}};
  overlap_demands(&estimate, demands, COUNT_OF(demands), w->sharpness);
  estimate.seconds *= group->shape.team ? 1 + w->shared_tile : cpu_form(group)->in_place ? 1 : w->rings;
  estimate.seconds += machine->launch_seconds;
  if (group->shape.team)
    estimate.seconds += points / (extents[0] * extents[1] * extents[2]) * (group->count + 1) * w->meeting_seconds;
  return estimate;
}
