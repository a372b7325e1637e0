#include "runtime/arrays/routes.h"

#include "codelets/toolchains/gpu_runtime.h"
#include "runtime/starpu/batch.h"

#include <string.h>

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

/* On their way through the host, one piece is copied while another is sent. */
static void make_pieces(const struct router *router, struct message *message, const struct workers *workers) {
  const size_t least_piece = 1 << 20, size = grid_element_size(router->store->domain);
  bool is_cut = is_remote(router->store, message) && (workers->kind == WORKER_CUDA || workers->kind == WORKER_HIP);
  size_t piece =
      is_cut ? (size_t)round_up(GREATER(least_piece, message->bytes / MOST_PIECES + 1), WIDEST_LOAD) : message->bytes;
  message->pieces = (int)ceil_divide((int64_t)message->bytes, (int64_t)piece);
  for (int parity = 0; parity < 2; parity++) {
    char *memory = workers_allocate(workers, router->arena, message->bytes);
    for (int i = 0; i < message->pieces; i++)
      message->handles[parity][i] = workers_vector(workers, router->arena, memory + i * piece,
                                                   LESSER(piece, message->bytes - i * piece) / size, size);
  }
}

/* StarPU would cut a small one out of a larger allocation, which cannot be offered in part. */
static char *new_inbox(struct arena *arena, const struct workers *workers, size_t bytes) {
  char *inbox = gpu_select(workers->processor.number) ? gpu_allocate(bytes) : NULL;
  if (!inbox) fail(arena->error, FAULT_MACHINE, "out of memory: halos of %zu bytes do not fit on the device", bytes);
  arena_defer(arena, gpu_free, inbox);
  return inbox;
}

/* The receiver has both parities in one allocation, and only a signal goes through MPI. */
static void make_signals(const struct router *router, struct message *message, const struct workers *workers,
                         bool sends) {
  message->pieces = 1;
  if (!sends) message->inbox = new_inbox(router->arena, workers, 2 * message->bytes);
  for (int parity = 0; parity < 2; parity++) message->handles[parity][0] = handles_new(router->arena, 1)->data;
}

static void make_handles(const struct router *router, struct message *message, const struct workers *workers,
                         bool sends) {
  const struct store *store = router->store;
  if (message->bytes > INT32_MAX)
    fail(router->arena->error, FAULT_MACHINE, "a halo of %.1f GiB is too large for one message; use more parts",
         (double)message->bytes / 0x1p30);
  message->is_direct = store->links.is_direct && store->links.is_direct[store_rank_of(store, message->other)];
  if (message->is_direct) make_signals(router, message, workers, sends);
  else make_pieces(router, message, workers);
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
  message.bytes = round_up(elements * grid_element_size(store->domain), WIDEST_LOAD);
  if (elements && (sends || is_remote(store, &message))) make_handles(router, &message, part->workers, sends);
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
    if (message->pieces) continue;
    const struct message *sent = route->outgoing[message->other - route->pool->parts.at->number].at;
    while (sent->other != route->pool->parts.at[p].number) sent++;
    message->pieces = sent->pieces;
    memcpy(message->handles, sent->handles, sizeof sent->handles);
  }
}

/* How a sender finds a receiver's inbox. */
struct address {
  int from, to; /* parts; -1 if the entry is empty */
  struct ticket ticket;
};

static void find_inbox(const struct router *router, struct message *message, int part, const struct address *all,
                       int count) {
  for (const struct address *address = all; address < all + count && !message->inbox; address++)
    if (address->from == part && address->to == message->other) message->inbox = gpu_accept(&address->ticket);
  if (!message->inbox)
    fail(router->arena->error, FAULT_MACHINE, "cannot reach a neighbour's GPU; try STPIPE_HALOS=host");
  arena_defer(router->store->inboxes, gpu_give_up, message->inbox);
}

static void trade_addresses(const struct router *router, struct route *route) {
  struct ranks *ranks = router->store->ranks;
  const struct part *parts = route->pool->parts.at;
  int count = 0, own_count = 0;
  for (int p = 0; p < route->pool->parts.count; p++) count += route->incoming[p].count;
  count = (int)ranks_largest(ranks, count);
  struct address *own = NEW(router->scratch, struct address, count),
                 *all = NEW(router->scratch, struct address, (size_t)count * ranks->local_count);
  for (int i = 0; i < count; i++) own[i].from = -1;
  if (route->pool->parts.count) gpu_select(parts->workers->processor.number);
  for (int p = 0; p < route->pool->parts.count; p++)
    for (int i = 0; i < route->incoming[p].count; i++) {
      const struct message *message = &route->incoming[p].at[i];
      struct address address = {message->other, .to = parts[p].number};
      if (message->is_direct && gpu_offer(message->inbox, &address.ticket)) own[own_count++] = address;
    }
  ranks_gather_locally(ranks, own, all, count * sizeof *own);
  for (int p = 0; p < route->pool->parts.count; p++)
    for (int i = 0; i < route->outgoing[p].count; i++)
      if (route->outgoing[p].at[i].is_direct)
        find_inbox(router, &route->outgoing[p].at[i], parts[p].number, all, count * ranks->local_count);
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
    int packets = 0;
    for (int i = 0; i < route->outgoing[p].count; i++) packets += route->outgoing[p].at[i].pieces + 1;
    for (int i = 0; i < route->incoming[p].count; i++) packets += route->incoming[p].at[i].pieces + 1;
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
  if (store->links.is_direct) trade_addresses(router, route);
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
