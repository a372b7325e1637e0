/* Exchanging halos: each part packs and sends, and unpacks just before the first launch that reads them. */
#include "runtime/arrays/routes.h"

#include <string.h>

static bool serves(const struct route *route, const struct halo_need *needs, int count) {
  bool same = route->count == count;
  for (int a = 0; a < count && same; a++)
    same = route->pools[a] == needs[a].buffer->pool && !memcmp(&route->depths[a], &needs[a].depth, sizeof(struct box));
  return same;
}

struct route *halos_prepare(struct store *store, const struct halo_need *needs, int count) {
  if (!count) return NULL;
  for (int i = 0; i < store->routes.count; i++)
    if (serves(store->routes.at[i], needs, count)) return store->routes.at[i];
  return route_new(store, needs, count);
}

/* Begins the route's packets, and returns how many there are. A message's first has all its copies. */
static int list_packets(const struct route *route, const message_list *messages, int p, bool packs) {
  int packets = 0;
  for (const struct message *message = messages->at; message < messages->at + messages->count; message++) {
    for (int c = 0; c < message->copies.count; c++) {
      struct copy *copy = &message->copies.at[c];
      (packs ? &copy->from : &copy->to)->memory = route->buffers[message->arrays.at[c]]->arrays[p].memory;
      if (message->is_direct)
        (packs ? &copy->to : &copy->from)->memory = message->inbox + route->parity * message->bytes;
    }
    for (int i = 0; i < message->pieces; i++)
      route->packets[packets++] = (struct packet){message->handles[route->parity][i], message->copies.at,
                                                  i ? 0 : message->copies.count, !packs, message->is_direct};
  }
  return packets;
}

static int claim(const struct route *route, const struct message *message, int parity, int packets) {
  for (int i = 0; i < message->pieces; i++)
    route->packets[packets++] = (struct packet){.handle = message->handles[parity][i]};
  return packets;
}

/* StarPU's MPI thread polls while it has a message, and may share a core with the worker. So a receive starts only once
 * the part is packed, and unless the two are meant to overlap, work goes on only once the sends have left. */
static int hold_remote(const struct store *store, const struct route *route, const message_list *messages,
                       int packets) {
  for (const struct message *message = messages->at; message < messages->at + messages->count; message++)
    if (is_remote(store, message)) packets = claim(route, message, route->parity, packets);
  return packets;
}

/* Packing straight into an inbox must wait until the exchange before last has been unpacked from it. So both ends claim
 * the last exchange's signal too: the receiver then listens only after unpacking, and the sender packs only after it
 * was heard. */
static int hold_inboxes(const struct route *route, const message_list *messages, int packets) {
  for (const struct message *message = messages->at; message < messages->at + messages->count; message++)
    if (message->is_direct) packets = claim(route, message, !route->parity, packets);
  return packets;
}

static void post(struct store *store, const struct route *route, int p, bool sends, const struct trace_event *packing) {
  const struct part *part = &route->pool->parts.at[p];
  const message_list *messages = sends ? &route->outgoing[p] : &route->incoming[p];
  int64_t parts = part_count(route->pool->placement), own = part->number;
  for (const struct message *message = messages->at; message < messages->at + messages->count; message++)
    for (int i = 0; i < message->pieces && is_remote(store, message); i++) {
      int64_t ends = sends ? own * parts + message->other : message->other * parts + own;
      void *handle = message->handles[route->parity][i];
      bool is_traced = !sends && packing && i + 1 == message->pieces;
      struct trace_event *event = is_traced ? trace_add(store->trace, "halo", part->number, packing) : NULL;
      ranks_post(store->ranks, sends, store_rank_of(store, message->other),
                 ((2 * route->number + route->parity) * parts * parts + ends) * MOST_PIECES + i, handle,
                 event ? trace_end : NULL, event);
      if (!sends && message->pieces > 1) workers_fetch_early(part->workers, handle);
    }
}

static void move(const struct route *route, int p, int packets, bool packs) {
  for (int a = 0; a < route->count; a++) route->arrays[a] = route->buffers[a]->arrays[p];
  engine_move(&route->pool->parts.at[p], &(struct move){route->packets, packets, route->arrays, route->count}, packs);
}

static void send_from_part(struct store *store, const struct route *route, int p) {
  int packets = hold_remote(store, route, &route->incoming[p], list_packets(route, &route->outgoing[p], p, true));
  move(route, p, hold_inboxes(route, &route->incoming[p], hold_inboxes(route, &route->outgoing[p], packets)), true);
  const struct trace_event *packing = engine_flush(route->pool->parts.at[p].engine, store->rims ? "rim" : "work");
  post(store, route, p, true, packing);
  post(store, route, p, false, packing);
}

static void finish(struct store *store, struct route *route) {
  if (!route || !route->is_under_way) return;
  for (int p = 0; p < route->pool->parts.count; p++) {
    /* The interior is a task of its own, since it need not wait for the messages. */
    engine_flush(route->pool->parts.at[p].engine, "interior");
    int packets = list_packets(route, &route->incoming[p], p, false);
    if (!store->rims) packets = hold_remote(store, route, &route->outgoing[p], packets);
    move(route, p, packets, false);
  }
  for (int a = 0; a < route->count; a++) route->buffers[a]->awaited = NULL;
  route->parity = !route->parity;
  route->is_under_way = false;
}

void halos_receive(struct store *store, struct buffer *buffer) { finish(store, buffer->awaited); }

void halos_receive_all(struct store *store) {
  for (int i = 0; i < store->routes.count; i++) finish(store, store->routes.at[i]);
}

void halos_send(struct store *store, struct route *route, const struct halo_need *needs) {
  if (!route) return;
  finish(store, route);
  for (int a = 0; a < route->count; a++) halos_receive(store, needs[a].buffer);
  for (int a = 0; a < route->count; a++) {
    route->buffers[a] = needs[a].buffer;
    needs[a].buffer->halo = needs[a].depth;
    needs[a].buffer->awaited = route;
  }
  route->is_under_way = true;
  for (int p = 0; p < route->pool->parts.count; p++) send_from_part(store, route, p);
}
