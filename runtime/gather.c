/* Brings arrays to the rank that writes, a piece at a time. */
#include "runtime/store.h"

#include <string.h>

struct gathering {
  char *fetched, *own, *packed; /* from a device; from one part; from all */
};

struct order {
  int slot; /* -1 when there are no more */
  struct box piece;
};

/* Packs some of a part's points. As many whole rows are fetched at a time as fit, padding and all. */
static void pack_points(struct store *store, int p, int slot, struct box box, char *packed) {
  const struct part *part = &store->parts.at[p];
  size_t size = domain_element_size(store->domain), row = box_size(&box, 0) * size;
  const char *window = NULL;
  int64_t first = 0, end = 0, last = layout_offset(&part->layout, box.hi);
  struct box rows = box_clip(box, 0, box.lo[0], box.lo[0]);
  FOR_POINTS(point, rows) {
    int64_t offset = layout_offset(&part->layout, point);
    if (!window || offset + box_size(&box, 0) > end) {
      first = offset;
      end = LESSER(first + PIECE_ELEMENTS, last + 1);
      window = workers_fetch(part->workers, store->slots[slot]->memory[p], first * size, (end - first) * size,
                             store->gathering->fetched);
    }
    packed = (char *)memcpy(packed, window + (offset - first) * size, row) + row;
  }
}

static void place_points(struct store *store, struct box piece, struct box box, char *points) {
  struct layout all = layout_dense(piece), some = layout_dense(box);
  struct copy copy = copy_of_box(&all, &some, box, domain_element_size(store->domain));
  copy.to.memory = store->gathering->packed;
  copy.from.memory = points;
  copy_on_host(&copy);
}

/* Whatever can fail comes before the roll call, and the messages after it. */
static void fill_order(struct store *store, const struct order *order) {
  struct ranks *ranks = store->ranks;
  size_t size = domain_element_size(store->domain);
  char *next = store->gathering->own;
  for (int p = 0; p < store->parts.count; p++) {
    struct box box = box_overlap(order->piece, store->parts.at[p].own);
    if (!box_is_empty(&box)) pack_points(store, p, order->slot, box, next);
    next += box_volume(&box) * size;
  }
  ranks_call_roll(ranks);
  next = store->gathering->own;
  for (int part = 0; part < part_count(store->domain); part++) {
    struct box box = part_box(store->domain, part, order->piece);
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
                             arena_allocate(store->arena, PIECE_ELEMENTS, sizeof(double)),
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
                               domain_box(store->domain, variable->location),
                               store->domain->single,
                               read_piece,
                               store,
                               variable->slot};
}
