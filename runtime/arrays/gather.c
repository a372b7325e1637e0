/* Brings arrays to the rank that writes, a piece at a time. */
#include "runtime/arrays/store.h"

struct gathering {
  char *own, *packed; /* the parts' points one after another; the whole piece */
};

struct order {
  int slot; /* -1 when there are no more */
  struct box piece;
};

static void place_points(struct store *store, struct box piece, struct box box, char *points) {
  struct layout all = layout_dense(piece), some = layout_dense(box);
  struct copy copy = copy_of_box(&all, &some, box, grid_element_size(store->domain));
  copy.to.memory = store->gathering->packed;
  copy.from.memory = points;
  copy_on_host(&copy);
}

/* Whatever can fail comes before the roll call, and the messages after it. */
static void fill_order(struct store *store, const struct order *order) {
  struct ranks *ranks = store->ranks;
  size_t size = grid_element_size(store->domain);
  char *next = store->gathering->own;
  for (int p = 0; p < store->pools->parts.count; p++) {
    struct box box = box_overlap(order->piece, store->pools->parts.at[p].own);
    part_transfer(store, p, store->slots[order->slot], &(struct outside){next, layout_dense(box), false}, box, true);
    next += box_volume(&box) * size;
  }
  ranks_call_roll(ranks);
  next = store->gathering->own;
  for (int part = 0; part < part_count(store->placements); part++) {
    struct box box = part_box(store->placements, part, order->piece);
    int holder = store_rank_of(store, part);
    if (box_is_empty(&box) || (ranks->rank && holder != ranks->rank)) continue;
    if (ranks->rank) ranks_send(ranks, 0, next, box_volume(&box) * size);
    else if (holder) ranks_receive(ranks, holder, next, box_volume(&box) * size);
    if (!ranks->rank) place_points(store, order->piece, box, next);
    next += box_volume(&box) * size;
  }
}

static const void *read_piece(const struct array_source *source, struct box piece) {
  struct store *store = source->context;
  struct order order = {source->slot, piece};
  ranks_share(store->ranks, &order, sizeof order);
  fill_order(store, &order);
  return store->gathering->packed;
}

void store_gather(struct store *store, void (*work)(void *), void *context) {
  store_wait(store);
  if (!store->gathering) {
    struct gathering room = {arena_allocate(store->arena, PIECE_ELEMENTS, sizeof(double)),
                             arena_allocate(store->arena, PIECE_ELEMENTS, sizeof(double))};
    store->gathering = arena_copy(store->arena, &room, sizeof room);
  }
  if (!store->ranks->rank) work(context);
  for (struct order order = {.slot = -1};; fill_order(store, &order)) {
    ranks_share(store->ranks, &order, sizeof order);
    if (order.slot < 0) return;
  }
}

struct array_source store_source(struct store *store, const struct variable *variable) {
  return (struct array_source){store->domain->dimensions,
                               slot_box(store->graph, variable->slot, variable->location),
                               store->domain->single,
                               read_piece,
                               store,
                               variable->slot};
}
