#include "runtime/arrays/routes.h"

struct router {
  struct store *store;
  const struct pool *pool;
  const struct halo_need *needs;
  int count;
  struct arena *arena, *scratch;
  struct route *route;
};

/* The parts that own some of a part's halo, or with `mirrored` those whose halos it owns some of. */
static int_list find_neighbours(const struct router *router, int part, bool mirrored) {
  int_list neighbours = {0};
  for (int a = 0; a < router->count; a++) {
    struct box depth = router->needs[a].depth;
    for (int axis = 0; axis < AXES && mirrored; axis++) {
      depth.lo[axis] = -router->needs[a].depth.hi[axis];
      depth.hi[axis] = -router->needs[a].depth.lo[axis];
    }
    halo_piece_list pieces =
        halo_pieces(router->scratch, router->pool->placement, part, router->pool->placement->stored, depth);
    for (int i = 0; i < pieces.count; i++) int_list_add(router->scratch, &neighbours, pieces.at[i].owner);
  }
  return neighbours;
}

/* Adds a piece at `offset` elements into the message, and returns its length. Rows that are not cut go with their
 * padding, so that they join. */
static int64_t add_piece(const struct router *router, struct message *message, const struct part *part,
                         struct halo_piece piece, bool sends, int64_t offset) {
  const struct store *store = router->store;
  size_t size = grid_element_size(store->domain);
  if (!part->placement->cuts[0]) piece.box.hi[0] = piece.box.lo[0] + part->layout.stride[1] - 1;
  for (int axis = 0; axis < AXES && sends; axis++) {
    piece.box.lo[axis] -= piece.shift[axis];
    piece.box.hi[axis] -= piece.shift[axis];
  }
  struct layout packed = layout_dense(piece.box);
  struct copy copy = copy_of_box(sends ? &packed : &part->layout, sends ? &part->layout : &packed, piece.box, size);
  (sends ? &copy.to : &copy.from)->offset = offset * size;
  APPEND(router->arena, message->copies, copy);
  return packed.elements;
}

/* The same for a packed array. A slab that does not follow the part along an axis has one place for all periods. */
static int64_t add_packed_piece(const struct router *router, struct message *message, const struct part *part,
                                const struct packing *packing, struct halo_piece piece, bool sends, int64_t offset) {
  struct packed_layout layouts = lay_out_slabs(packing, &part->layout);
  size_t size = grid_element_size(router->store->domain);
  int64_t length = 0;
  for (int s = 0; s < packing->count; s++) {
    const struct slab_layout *slab = &layouts.slabs[s];
    struct box back = {{-piece.shift[0], -piece.shift[1], -piece.shift[2]},
                       {-piece.shift[0], -piece.shift[1], -piece.shift[2]}};
    struct box box = box_without(box_overlap(box_sum(piece.box, back), packing->slabs[s]), packing->lacks);
    if (box_is_empty(&box)) continue;
    for (int axis = 0; axis < AXES && !sends; axis++) {
      box.lo[axis] += slab->follows >> axis & 1 ? piece.shift[axis] : 0;
      box.hi[axis] += slab->follows >> axis & 1 ? piece.shift[axis] : 0;
    }
    struct layout dense = layout_dense(box);
    struct copy copy = copy_of_box(sends ? &dense : &slab->layout, sends ? &slab->layout : &dense, box, size);
    (sends ? &copy.to : &copy.from)->offset = (offset + length) * size;
    (sends ? &copy.from : &copy.to)->offset += slab->start * size;
    APPEND(router->arena, message->copies, copy);
    length += dense.elements;
  }
  return length;
}

static void make_handles(const struct router *router, struct message *message, const struct workers *workers,
                         int64_t elements) {
  size_t size = grid_element_size(router->store->domain);
  if (elements * size > INT32_MAX)
    fail(router->arena->error, FAULT_MACHINE, "a halo of %.1f GiB is too large for one message; use more parts",
         (double)(elements * size) / 0x1p30);
  for (int i = 0; i < 2; i++) message->handles[i] = workers_vector(workers, router->arena, elements, size);
}

/* Both ends list the receiver's pieces, and so agree on their order. */
static struct message describe_message(const struct router *router, const struct part *part, int other, bool sends) {
  struct store *store = router->store;
  struct message message = {.other = other};
  int64_t elements = 0;
  for (int a = 0; a < router->count; a++) {
    halo_piece_list pieces = halo_pieces(router->scratch, router->pool->placement, sends ? other : part->number,
                                         router->pool->placement->stored, router->needs[a].depth);
    for (int i = 0; i < pieces.count; i++) {
      if (pieces.at[i].owner != (sends ? part->number : other)) continue;
      const struct packing *packing = router->needs[a].buffer->pool->packing;
      elements += packing ? add_packed_piece(router, &message, part, packing, pieces.at[i], sends, elements)
                          : add_piece(router, &message, part, pieces.at[i], sends, elements);
      while (message.arrays.count < message.copies.count) APPEND(router->arena, message.arrays, a);
    }
  }
  if (elements && (sends || store_rank_of(store, other) != store->ranks->rank))
    make_handles(router, &message, part->workers, elements);
  return message;
}

static message_list list_messages(const struct router *router, const struct part *part, bool sends) {
  int_list neighbours = find_neighbours(router, part->number, sends);
  message_list messages = {0};
  for (int i = 0; i < neighbours.count; i++) {
    struct message message = describe_message(router, part, neighbours.at[i], sends);
    if (message.copies.count) APPEND(router->arena, messages, message);
  }
  return messages;
}

/* Within a process both ends use the same handles, and StarPU moves them from device to device. */
static void join_ends(struct route *route, int p) {
  for (int i = 0; i < route->incoming[p].count; i++) {
    struct message *message = &route->incoming[p].at[i];
    if (message->handles[0]) continue;
    const struct message *sent = route->outgoing[message->other - route->pool->parts.at->number].at;
    while (sent->other != route->pool->parts.at[p].number) sent++;
    message->handles[0] = sent->handles[0];
    message->handles[1] = sent->handles[1];
  }
}

static int count_copies(const message_list *messages) {
  int copies = 0;
  for (int i = 0; i < messages->count; i++) copies += messages->at[i].copies.count;
  return copies;
}

/* Makes room for an exchange, which can then not fail. */
static void admit_route(const struct router *router, struct route *route) {
  int most = 0;
  for (int p = 0; p < router->pool->parts.count; p++) {
    int packets = route->outgoing[p].count + route->incoming[p].count;
    engine_admit_move(router->pool->parts.at[p].engine, packets,
                      GREATER(count_copies(&route->outgoing[p]), count_copies(&route->incoming[p])), route->count);
    most = GREATER(most, packets);
  }
  route->packets = NEW(router->arena, struct packet, most);
  route->arrays = NEW(router->arena, struct array, route->count);
  route->buffers = NEW(router->arena, struct buffer *, route->count);
}

static void make_route(struct arena *arena, void *context) {
  struct router *router = context;
  struct store *store = router->store;
  router->arena = arena;
  router->scratch = arena_child(arena);
  struct route *route = router->route = NEW(arena, struct route, 1);
  *route = (struct route){router->pool,
                          store->routes.count,
                          0,
                          router->count,
                          NEW(arena, struct box, router->count),
                          NEW(arena, const struct pool *, router->count),
                          NEW(arena, message_list, router->pool->parts.count),
                          .incoming = NEW(arena, message_list, router->pool->parts.count)};
  for (int a = 0; a < route->count; a++) {
    route->depths[a] = router->needs[a].depth;
    route->pools[a] = router->needs[a].buffer->pool;
  }
  for (int p = 0; p < router->pool->parts.count; p++)
    route->outgoing[p] = list_messages(router, &router->pool->parts.at[p], true);
  for (int p = 0; p < router->pool->parts.count; p++) {
    route->incoming[p] = list_messages(router, &router->pool->parts.at[p], false);
    join_ends(route, p);
  }
  arena_clear(router->scratch);
  admit_route(router, route);
  MAKE_ROOM(store->arena, store->routes);
}

struct route *route_new(struct store *store, const struct halo_need *needs, int count) {
  struct router router = {store, needs->buffer->pool, needs, .count = count};
  ranks_prepare(store->ranks, store->arena, make_route, &router);
  APPEND(store->arena, store->routes, router.route);
  return router.route;
}
