/* The CPU's strategies. In row streaming a core marches down a strip, and each pass trails the last in ring buffers
 * that stay in its cache. A sweep is the same walk for one pass, reading its inputs where they lie. */
#include "scheduler/cpu_tiling.h"

#include <math.h>

enum { WIDEST_TILE = 1 << 22, FIRST_CACHE = 32 << 10 };
#define MOST_SCRATCH ((int64_t)1 << 29)

struct cpu_tiling cpu_tiling_new(struct arena *arena, const struct group *group) {
  int dimensions = group->graph->domain.dimensions;
  bool stages_inputs = group->strategy == &row_streaming;
  struct box reach = stages_inputs ? group->reach : (struct box){{0}, {0}};
  struct cpu_tiling tiling = {.flow = flow_new(arena, group, dimensions > 1 ? dimensions - 1 : -1, 1, false),
                              .rings = NEW(arena, struct ring, group->values.count)};
  /* Loops run over whole vectors, so they overshoot by up to one. An odd number of steps spreads rows over cache sets.
   */
  tiling.margin = round_up(-reach.lo[0], CPU_TILE_STEP) + CPU_TILE_STEP;
  tiling.pitch = (ceil_divide(tiling.margin + group->shape.cells[0] + reach.hi[0], CPU_TILE_STEP) + 1) | 1;
  tiling.pitch *= CPU_TILE_STEP;
  for (int v = stages_inputs ? 0 : group->inputs; v < group->values.count; v++) {
    const struct group_value *value = &group->values.at[v];
    const struct box *need = value->pass < 0 ? &value->need : &group->need[value->pass];
    struct ring ring = {.slots = tiling.flow.values[v].depth + 1, .rows = 1, .offset = tiling.bytes};
    if (dimensions == 3 && value->read) {
      ring.rows = group->shape.cells[1] + box_size(need, 1) - 1;
      ring.rows_before = -need->lo[1];
    }
    tiling.rings[v] = ring;
    tiling.bytes += ring.slots * ring.rows * tiling.pitch * (value->tally >= 0 ? 8 : group_element_size(group));
  }
  return tiling;
}

static void add_variants(struct arena *arena, const struct group *group, const struct machine *machine,
                         shape_list *shapes) {
  (void)machine;
  int dimensions = group->graph->domain.dimensions;
  int64_t width = box_size(&group->box, 0),
          widest = dimensions > 1 ? 4096 : GREATER(4096, 64 * box_size(&group->reach, 0));
  for (int64_t most = 128; most <= LESSER(widest, WIDEST_TILE); most *= 2) {
    int even_width = (int)round_up(ceil_divide(width, ceil_divide(width, most)), CPU_TILE_STEP);
    for (int rows = dimensions == 3 ? 4 : 1; rows <= (dimensions == 3 ? 128 : 1); rows *= 2) {
      APPEND(arena, *shapes, (struct shape){.cells = {even_width, rows, 1}});
      if (rows >= box_size(&group->box, 1)) break;
    }
    if (most >= width) break;
  }
}

/* The points that one core's tile really covers along each axis. */
static void tile_extents(const struct group *group, const struct machine *machine, double extents[AXES]) {
  const struct domain *domain = &group->graph->domain;
  for (int axis = 0; axis < AXES; axis++) {
    int64_t block = ceil_divide(box_size(&group->box, axis), axis == cpu_cut_axis(domain) ? machine->units : 1);
    bool marches = axis > 0 && axis >= domain->dimensions - 1;
    extents[axis] = (double)block / (double)(marches ? 1 : ceil_divide(block, group->shape.cells[axis]));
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
  const struct pass *pass = &group->passes[p];
  struct pass_load load = {.reads = pass->loop};
  for (int t = 0; t < pass->taps.count; t++) {
    const struct tap *tap = &pass->taps.at[t];
    if (!tap->plain) continue;
    load.reads += tap->reach.lo[0] % 8 ? 2 : 1; /* an unaligned vector spans two lines */
    load.rows += tap->reach.lo[0] == 0 || box_size(&group->reach, 0) > 256;
    bool scalar_edges = !group->graph->domain.periodic[0] || group->strategy == &cpu_sweep;
    if (scalar_edges) load.edge_cells = fmax(load.edge_cells, 2 * fabs((double)tap->reach.lo[0]));
  }
  return load;
}

/* Cycles of one core for one point of the grid. The weights were fitted to timings on a core with 512-bit vectors. */
static double pass_cycles(const struct group *group, const struct machine *machine, int p, double width,
                          double cycles_per_line) {
  const struct pass *pass = &group->passes[p];
  struct pass_load load = pass_load(group, p);
  double lanes = (group->graph->domain.single ? machine->single_rate : machine->double_rate) / 2,
         products = pass->products.count;
  double pointers = group->strategy == &cpu_sweep && load.rows > 12 ? load.rows : 0; /* more than the registers hold */
  double spills = pass->live > 24 ? pass->cost : 0;
  double vector = 0.33 * pass->cost + 0.15 * load.reads + 1.5 * products + 0.7 * pointers + 0.6 * spills;
  double traffic = cycles_per_line * (load.rows + 2 * products) * group_element_size(group) / CACHE_LINE;
  double edges = 1.4 * load.edge_cells * (pass->cost + 2 * load.reads) / (double)box_size(&group->box, 0);
  return vector / lanes + traffic + edges + (13 + 3.5 * (load.rows + products)) / width;
}

static double ramp(double x) { return fmin(fmax(x, 0), 1); }

/* The cycles that a cache line adds, from whichever cache holds the tile. */
static double line_cycles(const struct machine *machine, double bytes) {
  double own = bytes / (double)machine->local_bytes, last = bytes * machine->units / (double)machine->cache_bytes;
  return 0.1 * (bytes > FIRST_CACHE) + 0.2 * ramp(own - 0.6) + 0.6 * ramp(last - 0.5) + 3 * ramp(last / 2 - 0.75);
}

/* A sweep has no rings, but counts on its cache to hold the rows that it will read again. */
static double reused_bytes(const struct group *group, const struct cpu_tiling *tiling, const double extents[AXES]) {
  double bytes = (double)tiling->bytes;
  for (int v = 0; v < group->inputs && !tiling->rings[v].slots; v++) {
    double rows =
        group->graph->domain.dimensions == 3 ? extents[1] + (double)box_size(&group->values.at[v].need, 1) : 1;
    bytes += (tiling->flow.values[v].depth + 1) * rows * (extents[0] + (double)box_size(&group->values.at[v].need, 0)) *
             group_element_size(group);
  }
  return bytes;
}

static struct estimate estimate_tile(struct arena *arena, const struct group *group, const struct machine *machine) {
  const int *cells = group->shape.cells;
  if (cells[0] < 1 || cells[0] > WIDEST_TILE || cells[0] % CPU_TILE_STEP || cells[1] < 1 || cells[1] > 4096)
    return refusal("a tile is a multiple of 16 cells wide, and 1 to 4096 high");
  if (group->strategy == &row_streaming &&
      (double)box_size(&group->reach, 0) * (double)box_size(&group->reach, 1) * (double)box_size(&group->reach, 2) >
          MOST_SCRATCH)
    return refusal("the halo is too large for a core's cache");
  struct cpu_tiling tiling = cpu_tiling_new(arena, group);
  if (tiling.bytes > MOST_SCRATCH) return refusal("the tile is too large for a core's cache");
  double extents[AXES], points = (double)box_volume(&group->box), size = group_element_size(group), cycles = 0;
  tile_extents(group, machine, extents);
  double per_line = line_cycles(machine, reused_bytes(group, &tiling, extents));
  struct estimate estimate = {.local_bytes = tiling.bytes, .bytes = points * size * (group->arrays - group->inputs)};
  for (int v = 0; v < group->inputs; v++) {
    double ratio = overshoot(extents, &group->values.at[v].need);
    bool far = (double)box_size(&group->values.at[v].need, 0) > extents[0] && !tiling.rings[v].slots;
    estimate.bytes += points * size * (far ? 1 : ratio);
    if (tiling.rings[v].slots) cycles += ratio * size / CACHE_LINE * 7;
  }
  for (int p = 0; p < group->count; p++) {
    double ratio = overshoot(extents, &group->need[p]);
    estimate.flops += points * ratio * group->passes[p].cost;
    estimate.redundancy += ratio / group->count;
    cycles += ratio * pass_cycles(group, machine, p, extents[0], per_line);
  }
  /* Short rows defeat the hardware's prefetching. */
  double streaming = group->graph->domain.dimensions > 1 && extents[0] < (double)box_size(&group->box, 0)
                         ? 1 + 600 / (extents[0] * size)
                         : 1;
  struct demand demands[] = {{"memory", 0.85 * streaming * memory_seconds(group, machine, estimate.bytes)},
                             {"arithmetic", points * cycles / (machine->clock * machine->units)}};
  overlap_demands(&estimate, demands, COUNT_OF(demands), 1.7);
  estimate.seconds += machine->launch_seconds;
  return estimate;
}

static struct estimate estimate_sweep(struct arena *arena, const struct group *group, const struct machine *machine) {
  return group->count > 1 ? refusal("a sweep runs one stage") : estimate_tile(arena, group, machine);
}

const struct strategy cpu_sweep = {"sweep",       "sweep",      false,         SCHEDULE_UNFUSED,
                                   EXCHANGE_NONE, add_variants, estimate_sweep};
const struct strategy row_streaming = {"rows",        "row streaming", false,        SCHEDULE_TILE,
                                       EXCHANGE_NONE, add_variants,    estimate_tile};
