/* From a pipeline to a store that has its layouts, parts and engines. */
#include "runtime/arrays/store.h"

#include "pipelines/graph/system.h"
#include "support/invariant.h"

struct store store_new(struct arena *arena, struct ranks *ranks, const struct pipeline *pipeline) {
  const struct graph *graph = pipeline->graph;
  int grids = grid_count(graph);
  struct store store = {arena,
                        ranks,
                        graph,
                        &graph->domain,
                        NEW(arena, struct placement, grids),
                        NEW(arena, struct pool, grids),
                        NEW(arena, struct lookups *, grids),
                        .slots = NEW(arena, struct buffer *, pipeline->slots),
                        .slot_count = pipeline->slots,
                        .traces.claimed = pipeline->rows * pipeline->row_width,
                        .series = pipeline->series.at,
                        .series_count = pipeline->series.count,
                        .records = NEW(arena, struct records *, pipeline->series.count),
                        .amounts = NEW(arena, struct amounts *, pipeline->series.count),
                        .scratch = arena_child(arena)};
  for (int grid = 0; grid < grids; grid++) {
    store.placements[grid] = placement_new(grid_at(graph, grid), pipeline_box(arena, pipeline, grid));
    store.pools[grid] = (struct pool){arena, ranks, .placement = &store.placements[grid]};
  }
  for (int s = 0; s < graph->systems.count; s++)
    if (graph->systems.at[s]->axis >= 0) store.placements->solved_axes |= 1 << graph->systems.at[s]->axis;
  store.packed_pools = NEW(arena, struct pool, graph->packings.count);
  for (int i = 0; i < graph->packings.count; i++)
    store.packed_pools[i] = (struct pool){arena, ranks, store.placements, .packing = graph->packings.at[i]};
  return store;
}

void store_allow_for(struct store *store, const struct plan *plan) {
  for (struct pool *pool = store->pools; pool < store->pools + grid_count(store->graph); pool++)
    pool->halo = box_hull(pool->halo, plan_halo(plan, pool->placement));
}

bool store_has_room_for(const struct store *store, const struct plan *plan) {
  for (const struct pool *pool = store->pools; pool < store->pools + grid_count(store->graph); pool++)
    if (!box_holds(pool->halo, plan_halo(plan, pool->placement))) return false;
  return true;
}

static bool is_adopted(const struct store *store, const struct pool *pool) {
  return pool == store->pools && store->adopted.elements;
}

static struct layout kernel_layout(const struct store *store, const struct pool *pool) {
  return is_adopted(store, pool) ? store->adopted : common_layout(pool->placement, pool->halo, store->for_cpu);
}

struct module *store_generate(struct store *store, struct arena *arena, const struct toolchain *toolchain,
                              const struct machine *machine, const struct plan *plan) {
  struct layout *layouts = NEW(arena, struct layout, grid_count(store->graph));
  if (!store_has_room_for(store, plan))
    fail(arena->error, FAULT_MACHINE, "the arrays have no room for this plan's halos");
  for (int grid = 0; grid < grid_count(store->graph); grid++) {
    layouts[grid] = kernel_layout(store, &store->pools[grid]);
    if (!store->lookups[grid]) store->lookups[grid] = lookups_new(store->arena, store->graph, &store->placements[grid]);
  }
  return module_generate(arena, toolchain, machine, plan, layouts, store->lookups);
}

/* The main grid's parts decide where the engines are. */
static void add_parts(struct store *store, struct pool *pool, const struct device *device,
                      const struct workers *workers, int blocks) {
  const struct placement *placement = pool->placement;
  int first = store->ranks->rank * store->parts_per_rank,
      engines = LESSER(store->parts_per_rank, part_count(store->placements) - first);
  INVARIANT(store->arena->error, part_count(placement) <= part_count(store->placements));
  if (placement->finer)
    blocks = (int)GREATER(LESSER(blocks, placement->grid->points / part_count(placement) / FEWEST_BLOCK_POINTS), 1);
  for (int p = 0; p < (placement->is_copied ? engines : LESSER(engines, part_count(placement) - first)); p++) {
    struct part part = {placement, first + p, part_box(placement, first + p, placement->stored),
                        kernel_layout(store, pool), .workers = &workers[p * device->count / engines]};
    if (!is_adopted(store, pool)) part.layout.box = part_extent(placement, pool->halo, part.number);
    part.blocks = cut_into_blocks(store->arena, placement, part.own, blocks);
    if (p == store->engines.count && device->backend->toolchain)
      APPEND(store->arena, store->engines,
             engine_new(store->arena, part.workers, device->backend->toolchain, part.number, blocks, store->flight));
    if (device->backend->toolchain) part.engine = store->engines.at[p];
    APPEND(store->arena, pool->parts, part);
  }
}

static void add_packed_parts(struct store *store, struct pool *pool) {
  for (int p = 0; p < store->pools->parts.count; p++) {
    struct part part = store->pools->parts.at[p];
    part.own = box_without(part.own, pool->packing->lacks);
    APPEND(store->arena, pool->parts, part);
  }
}

void store_open(struct store *store, const struct device *device, const struct workers *workers, int blocks) {
  int window = PIECE_ELEMENTS;
  store->flight = flight_new(store->arena, store->trace);
  store->inboxes = arena_child(store->arena);
  for (int grid = 0; grid < grid_count(store->graph); grid++) {
    add_parts(store, &store->pools[grid], device, workers, blocks);
    if (store->placements[grid].storage) window = GREATER(window, store->lookups[grid]->count);
  }
  for (int i = 0; i < store->graph->packings.count; i++) add_packed_parts(store, &store->packed_pools[i]);
  store->window = arena_allocate(store->arena, window, grid_element_size(store->domain));
}
