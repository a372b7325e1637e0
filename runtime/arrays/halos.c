/* Exchanging halos: each part packs and sends, and unpacks just before its next launch. */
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

/* Begins the route's packets, and returns how many there are. */
static int list_packets(const struct route *route, const message_list *messages, int p, bool packs) {
  for (int i = 0; i < messages->count; i++) {
    const struct message *message = &messages->at[i];
    for (int c = 0; c < message->copies.count; c++)
      (packs ? &message->copies.at[c].from : &message->copies.at[c].to)->memory =
          route->buffers[message->arrays.at[c]]->arrays[p].memory;
    route->packets[i] = (struct packet){message->handles[route->parity], message->copies.at, message->copies.count};
  }
  return messages->count;
}

static bool is_remote(const struct store *store, const struct message *message) {
  return store_rank_of(store, message->other) != store->ranks->rank;
}

/* StarPU's MPI thread polls while it has a message, and may share a core with the worker. So a receive starts only once
 * the part is packed, and unless the two are meant to overlap, work goes on only once the sends have left. */
static int hold_remote(const struct store *store, const message_list *messages, int packets) {
  const struct route *route = store->under_way;
  for (int i = 0; i < messages->count; i++)
    if (is_remote(store, &messages->at[i]))
      route->packets[packets++] = (struct packet){.handle = messages->at[i].handles[route->parity]};
  return packets;
}

static void post(struct store *store, const message_list *messages, int own, bool sends,
                 const struct trace_event *packing) {
  const struct route *route = store->under_way;
  int64_t parts = part_count(route->pool->placement);
  for (const struct message *message = messages->at; message < messages->at + messages->count; message++) {
    if (!is_remote(store, message)) continue;
    int64_t ends = sends ? own * parts + message->other : message->other * parts + own;
    struct trace_event *event = sends || !packing ? NULL : trace_add(store->trace, "halo", own, packing);
    ranks_post(store->ranks, sends, store_rank_of(store, message->other),
               (2 * route->number + route->parity) * parts * parts + ends, message->handles[route->parity],
               event ? trace_end : NULL, event);
  }
}

static void move(const struct route *route, int p, int packets, bool packs) {
  for (int a = 0; a < route->count; a++) route->arrays[a] = route->buffers[a]->arrays[p];
  engine_move(&route->pool->parts.at[p], &(struct move){route->packets, packets, route->arrays, route->count}, packs);
}

static void send_from_part(struct store *store, int p) {
  const struct route *route = store->under_way;
  const struct part *part = &route->pool->parts.at[p];
  int packets = hold_remote(store, &route->incoming[p], list_packets(route, &route->outgoing[p], p, true));
  move(route, p, packets, true);
  const struct trace_event *packing = engine_flush(part->engine, store->rims ? "rim" : "work");
  post(store, &route->outgoing[p], part->number, true, packing);
  post(store, &route->incoming[p], part->number, false, packing);
}

void halos_send(struct store *store, struct route *route, const struct halo_need *needs) {
  if (!route) return;
  halos_receive(store);
  for (int a = 0; a < route->count; a++) {
    route->buffers[a] = needs[a].buffer;
    needs[a].buffer->halo = needs[a].depth;
  }
  store->under_way = route;
  for (int p = 0; p < route->pool->parts.count; p++) send_from_part(store, p);
}

void halos_receive(struct store *store) {
  struct route *route = store->under_way;
  if (!route) return;
  for (int p = 0; p < route->pool->parts.count; p++) {
    /* The interior is a task of its own, since it need not wait for the messages. */
    engine_flush(route->pool->parts.at[p].engine, "interior");
    int packets = list_packets(route, &route->incoming[p], p, false);
    if (!store->rims) packets = hold_remote(store, &route->outgoing[p], packets);
    move(route, p, packets, false);
  }
  route->parity = !route->parity;
  store->under_way = NULL;
}
