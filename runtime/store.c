#include "runtime/store.h"

#include <string.h>

enum { SMALL_ROW = 128, ROW_STEP = 16, SMALL_ROW_STEP = 4 };

static struct box stored_hull(struct arena *arena, const struct program *program) {
  const struct graph *graph = program->graph;
  const struct box *demand = program_demand(arena, program);
  struct box hull = domain_box(&graph->domain, 0);
  bool *may_be_stored = NEW(arena, bool, graph->nodes.count);
  for (int i = 0; i < program->results.count; i++) may_be_stored[program->results.at[i].node] = true;
  for (int id = graph->nodes.count - 1; id > 0; id--) {
    const struct node *node = node_at(graph, id);
    if (box_is_empty(&demand[id])) continue;
    /* Ghosts are always recomputed by their readers. */
    for (int a = 0; a < (node->op == OP_WALL ? 1 : 3); a++)
      may_be_stored[node->args[a]] |= may_be_stored[id] || op_is_reduction(node->op) || node->is_state;
    if (op_moves(node->op) && !(node->op == OP_MAP && node->is_state)) continue;
    if (op_is_reduction(node->op)) hull = box_hull(hull, domain_box(&graph->domain, node->slot));
    if (node->variation == VARYING && (may_be_stored[id] || node->is_state)) hull = box_hull(hull, demand[id]);
  }
  return hull;
}

struct layout pipeline_layout(struct arena *arena, const struct pipeline *pipeline) {
  struct box box = EMPTY_BOX;
  struct arena *scratch = arena_child(arena);
  for (int i = 0; i < pipeline->programs.count; i++) {
    box = box_hull(box, stored_hull(scratch, pipeline->programs.at[i]));
    arena_clear(scratch);
  }
  /* Rows start on a cache line, or at least on a whole vector. */
  int64_t step = box_size(&box, 0) < SMALL_ROW ? SMALL_ROW_STEP : ROW_STEP;
  box.lo[0] = floor_divide(box.lo[0], step) * step;
  int64_t pitch = round_up(box_size(&box, 0), step);
  if ((double)pitch * (double)box_size(&box, 1) * (double)box_size(&box, 2) > 0x1p50)
    fail(arena->error, FAULT_INPUT,
         "the offsets reach so far beyond the grid that its arrays would have more than 2^50 points");
  return (struct layout){box, {1, pitch, pitch * box_size(&box, 1)}, pitch * box_size(&box, 1) * box_size(&box, 2)};
}

void store_reserve(struct store *store, int count) {
  size_t bytes = store->layout->elements * domain_element_size(store->domain);
  if (count > store->buffers.count) workers_expect_room(store->workers, (double)count * (double)bytes);
  while (store->buffers.count < count) {
    struct buffer *buffer = NEW(store->arena, struct buffer, 1);
    buffer->memory = workers_allocate(store->workers, store->arena, bytes);
    APPEND(store->arena, store->buffers, buffer);
    if (store->engine) engine_touch(store->engine, buffer->memory);
  }
}

struct buffer *store_acquire(struct store *store) {
  int idle = 0;
  while (idle < store->buffers.count && store->buffers.at[idle]->users) idle++;
  store_reserve(store, idle + 1);
  store->buffers.at[idle]->users = 1;
  return store->buffers.at[idle];
}

void store_release(struct buffer *buffer) {
  if (buffer) buffer->users--;
}

void store_assign(struct store *store, int slot, struct buffer *buffer) {
  store_release(store->slots[slot]);
  store->slots[slot] = buffer;
}

void store_wait(struct store *store) {
  if (store->engine) engine_wait(store->engine);
}

/* Fetches as many whole rows at a time as fit, padding and all. */
static const void *read_piece(const struct array_source *source, struct box piece) {
  struct store *store = source->context;
  size_t size = domain_element_size(store->domain), row = box_size(&piece, 0) * size;
  const char *array = store->slots[source->slot]->memory, *window = NULL;
  int64_t first = 0, end = 0, last = layout_offset(store->layout, piece.hi);
  char *packed = store->packed;
  struct box rows = box_clip(piece, 0, piece.lo[0], piece.lo[0]);
  FOR_POINTS(point, rows) {
    int64_t offset = layout_offset(store->layout, point);
    if (!window || offset + box_size(&piece, 0) > end) {
      first = offset;
      end = LESSER(first + PIECE_ELEMENTS, last + 1);
      window = workers_fetch(store->workers, array, first * size, (end - first) * size, store->fetched);
    }
    packed = (char *)memcpy(packed, window + (offset - first) * size, row) + row;
  }
  return store->packed;
}

struct array_source store_source(struct store *store, const struct variable *variable) {
  store_wait(store);
  if (!store->packed) {
    store->fetched = arena_allocate(store->arena, PIECE_ELEMENTS, sizeof(double));
    store->packed = arena_allocate(store->arena, PIECE_ELEMENTS, sizeof(double));
  }
  return (struct array_source){store->domain->dimensions,
                               domain_box(store->domain, variable->location),
                               store->domain->single,
                               read_piece,
                               store,
                               variable->slot};
}
