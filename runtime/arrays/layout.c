#include "runtime/arrays/layout.h"

#include "pipelines/graph/system.h"

enum { SMALL_ROW = 128, ROW_STEP = 16, SMALL_ROW_STEP = 4 };

static struct box stored_hull(struct arena *arena, const struct program *program, int grid) {
  const struct graph *graph = program->graph;
  const struct box *demand = program_demand(arena, program);
  struct box hull = grid_box(grid_at(graph, grid), 0);
  bool *may_be_stored = NEW(arena, bool, graph->nodes.count);
  for (int i = 0; i < program->results.count; i++) may_be_stored[program->results.at[i].node] = true;
  for (int id = graph->nodes.count - 1; id > 0; id--) {
    const struct node *node = node_at(graph, id);
    if (box_is_empty(&demand[id])) continue;
    /* Ghosts are always recomputed by their readers. */
    for (int a = 0; a < (node->op == OP_WALL ? 1 : 3); a++)
      may_be_stored[node->args[a]] |= may_be_stored[id] || op_is_reduction(node->op) || node->is_state ||
                                      node->packing || op_is_made_between(node->op);
    if (op_moves(node->op) && !(node->op == OP_MAP && node->is_state)) continue;
    if (node->grid != grid || node->op == OP_OPERANDS) continue;
    if (op_is_reduction(node->op)) hull = box_hull(hull, grid_box(grid_at(graph, grid), node->location));
    if (node->variation == VARYING && (may_be_stored[id] || node->is_state || node->packing || node->op == OP_FOLD))
      hull = box_hull(hull, demand[id]);
  }
  return hull;
}

/* Rows start on a cache line, or at least on a whole vector. */
static int64_t row_step(const struct box *box) { return box_size(box, 0) < SMALL_ROW ? SMALL_ROW_STEP : ROW_STEP; }

struct box pipeline_box(struct arena *arena, const struct pipeline *pipeline, int grid) {
  struct box box = EMPTY_BOX;
  struct arena *scratch = arena_child(arena);
  for (int i = 0; i < pipeline->programs.count; i++) {
    box = box_hull(box, stored_hull(scratch, pipeline->programs.at[i], grid));
    arena_clear(scratch);
  }
  for (int s = 0; s < pipeline->graph->systems.count && !grid; s++) {
    const struct linear_system *system = pipeline->graph->systems.at[s];
    for (int i = 0; i < system->programs.count; i++, arena_clear(scratch))
      box = box_hull(box, stored_hull(scratch, system->programs.at[i], grid));
  }
  for (int i = 0; i < pipeline->catalogue.programs.count; i++, arena_clear(scratch))
    box = box_hull(box, stored_hull(scratch, pipeline->catalogue.programs.at[i], grid));
  if ((double)box_size(&box, 0) * (double)box_size(&box, 1) * (double)box_size(&box, 2) > 0x1p50)
    fail(arena->error, FAULT_INPUT,
         "the offsets reach so far beyond the grid that its arrays would have more than 2^50 points");
  int64_t step = row_step(&box);
  box.lo[0] = floor_divide(box.lo[0], step) * step;
  return box;
}

/* Every part starts on a whole vector, and so does its halo. */
static struct box padded(struct box halo) {
  halo.lo[0] = floor_divide(halo.lo[0], ROW_STEP) * ROW_STEP;
  return halo;
}

/* Planes that lie a multiple of a large power of two apart compete for the same sets of a core's caches. */
static bool has_crowded_planes(const struct placement *placement, int64_t pitch, int64_t rows) {
  enum { CROWDED_PLANE = 1 << 14, FEWEST_ROWS = 32 };
  return placement->grid->dimensions == AXES && !placement->storage && rows >= FEWEST_ROWS &&
         pitch * rows * grid_element_size(placement->grid) % CROWDED_PLANE == 0;
}

struct layout common_layout(const struct placement *placement, struct box halo, bool for_cpu) {
  struct box whole = placement->stored;
  struct box held = box_sum(largest_part(placement, whole), padded(halo));
  int64_t pitch = round_up(box_size(&held, 0), placement->storage ? 1 : row_step(&held)), rows = box_size(&held, 1);
  if (for_cpu && has_crowded_planes(placement, pitch, rows)) rows++;
  for (int axis = 0; axis < AXES; axis++)
    if (placement->cuts[axis] && placement->grid->periodic[axis]) whole.lo[axis] = -(whole.hi[axis] = UNBOUNDED);
  return (struct layout){whole, {1, pitch, pitch * rows}, pitch * rows * box_size(&held, 2)};
}

struct box part_extent(const struct placement *placement, struct box halo, int part) {
  return box_sum(part_box(placement, part, placement->stored), padded(halo));
}
