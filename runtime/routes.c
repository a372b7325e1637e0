#include "runtime/routes.h"

#include <starpu.h>

struct router {
  struct store *store;
  struct arena *scratch;
  const struct box *depths;
  int count;
};

/* The parts that own some of a part's halo, or with `mirrored` those whose halos it owns some of. */
static int_list find_neighbours(const struct router *router, int part, bool mirrored) {
  int_list neighbours = {0};
  for (int a = 0; a < router->count; a++) {
    struct box depth = router->depths[a];
    for (int axis = 0; axis < AXES && mirrored; axis++) {
      depth.lo[axis] = -router->depths[a].hi[axis];
      depth.hi[axis] = -router->depths[a].lo[axis];
    }
    halo_piece_list pieces = halo_pieces(router->scratch, router->store->domain, part, router->store->whole, depth);
    for (int i = 0; i < pieces.count; i++) int_list_add(router->scratch, &neighbours, pieces.at[i].owner);
  }
  return neighbours;
}

/* Adds a piece at `offset` elements into the message, and returns its length. Rows that are not cut go with their
 * padding, so that they join. */
static int64_t add_piece(struct store *store, struct message *message, const struct part *part, struct halo_piece piece,
                         bool sends, int64_t offset) {
  size_t size = domain_element_size(store->domain);
  if (!store->domain->cuts[0]) piece.box.hi[0] = piece.box.lo[0] + part->layout.stride[1] - 1;
  for (int axis = 0; axis < AXES && sends; axis++) {
    piece.box.lo[axis] -= piece.shift[axis];
    piece.box.hi[axis] -= piece.shift[axis];
  }
  struct layout packed = layout_dense(piece.box);
  struct copy copy = copy_of_box(sends ? &packed : &part->layout, sends ? &part->layout : &packed, piece.box, size);
  (sends ? &copy.to : &copy.from)->offset = offset * size;
  APPEND(store->arena, message->copies, copy);
  return packed.elements;
}

static void unregister(void *handle) { starpu_data_unregister_no_coherency(handle); }

/* StarPU would hang if it could not allocate a handle itself. */
static void make_handles(struct store *store, struct message *message, const struct workers *workers,
                         int64_t elements) {
  size_t size = domain_element_size(store->domain);
  if (elements * size > INT32_MAX)
    fail(store->arena->error, FAULT_MACHINE, "a halo of %.1f GiB is too large for one message; use more parts",
         (double)(elements * size) / 0x1p30);
  for (int turn = 0; turn < 2; turn++) {
    starpu_data_handle_t handle = NULL;
    void *memory = workers_allocate(workers, store->arena, elements * size);
    starpu_vector_data_register(&handle, (int)workers->memory_node, (uintptr_t)memory, elements, size);
    arena_defer(store->arena, unregister, handle);
    message->handles[turn] = handle;
  }
}

/* Both ends list the receiver's pieces, and so agree on their order. */
static struct message describe_message(const struct router *router, const struct part *part, int other, bool sends) {
  struct store *store = router->store;
  struct message message = {.other = other};
  int64_t elements = 0;
  for (int a = 0; a < router->count; a++) {
    halo_piece_list pieces =
        halo_pieces(router->scratch, store->domain, sends ? other : part->number, store->whole, router->depths[a]);
    for (int i = 0; i < pieces.count; i++) {
      if (pieces.at[i].owner != (sends ? part->number : other)) continue;
      elements += add_piece(store, &message, part, pieces.at[i], sends, elements);
      APPEND(store->arena, message.arrays, a);
    }
  }
  if (sends || store_rank_of(store, other) != store->ranks->rank)
    make_handles(store, &message, part->workers, elements);
  return message;
}

static message_list list_messages(const struct router *router, const struct part *part, bool sends) {
  int_list neighbours = find_neighbours(router, part->number, sends);
  message_list messages = {0};
  for (int i = 0; i < neighbours.count; i++)
    APPEND(router->store->arena, messages, describe_message(router, part, neighbours.at[i], sends));
  return messages;
}

/* Within a process both ends use the same handles, and StarPU moves them from device to device. */
static void join_ends(const struct store *store, struct route *route, int p) {
  for (int i = 0; i < route->incoming[p].count; i++) {
    struct message *message = &route->incoming[p].at[i];
    if (message->handles[0]) continue;
    const struct message *sent = route->outgoing[message->other - store->parts.at->number].at;
    while (sent->other != store->parts.at[p].number) sent++;
    message->handles[0] = sent->handles[0];
    message->handles[1] = sent->handles[1];
  }
}

struct route *route_new(struct store *store, int number, const struct box *depths, int count) {
  struct router router = {store, arena_child(store->arena), depths, count};
  struct route *route = NEW(store->arena, struct route, 1);
  *route = (struct route){number, 0, NEW(store->arena, message_list, store->parts.count),
                          NEW(store->arena, message_list, store->parts.count)};
  for (int p = 0; p < store->parts.count; p++) route->outgoing[p] = list_messages(&router, &store->parts.at[p], true);
  for (int p = 0; p < store->parts.count; p++) {
    route->incoming[p] = list_messages(&router, &store->parts.at[p], false);
    join_ends(store, route, p);
  }
  arena_clear(router.scratch);
  ranks_call_roll(store->ranks);
  return route;
}
