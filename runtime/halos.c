/* Exchanging halos: each part packs and sends, and unpacks just before its next launch. */
#include "runtime/routes.h"

struct halos {
  struct table known; /* routes, by their depths */
  LIST(struct route *) routes;
  struct route *under_way;
  LIST(struct buffer *) buffers; /* that it concerns */
  LIST(struct box) depths;
  LIST(struct packet) packets;
};

static struct route *find_route(struct store *store) {
  struct halos *halos = store->halos;
  size_t size = halos->depths.count * sizeof(struct box);
  int number = table_get(&halos->known, halos->depths.at, size);
  if (number >= 0) return halos->routes.at[number];
  APPEND(store->arena, halos->routes, route_new(store, halos->routes.count, halos->depths.at, halos->depths.count));
  table_put(&halos->known, halos->depths.at, size, halos->routes.count - 1);
  return halos->routes.at[halos->routes.count - 1];
}

static void add_packets(struct store *store, const message_list *messages, int p, bool packs) {
  struct halos *halos = store->halos;
  for (const struct message *message = messages->at; message < messages->at + messages->count; message++) {
    for (int c = 0; c < message->copies.count; c++)
      (packs ? &message->copies.at[c].from : &message->copies.at[c].to)->memory =
          halos->buffers.at[message->arrays.at[c]]->memory[p];
    APPEND(store->arena, halos->packets,
           (struct packet){message->handles[halos->under_way->turn], message->copies.at, message->copies.count});
  }
}

static bool is_remote(const struct store *store, const struct message *message) {
  return store_rank_of(store, message->other) != store->ranks->rank;
}

/* StarPU's MPI thread polls while it has a message, and may share a core with the worker. So a receive starts only once
 * the part is packed, and unless the two are meant to overlap, work goes on only once the sends have left. */
static void hold_remote(struct store *store, const message_list *messages) {
  for (int i = 0; i < messages->count; i++)
    if (is_remote(store, &messages->at[i]))
      APPEND(store->arena, store->halos->packets,
             (struct packet){.handle = messages->at[i].handles[store->halos->under_way->turn]});
}

static void post(struct store *store, const message_list *messages, int own, bool sends,
                 const struct trace_event *packing) {
  const struct route *route = store->halos->under_way;
  int64_t parts = part_count(store->domain);
  for (const struct message *message = messages->at; message < messages->at + messages->count; message++) {
    if (!is_remote(store, message)) continue;
    int64_t ends = sends ? own * parts + message->other : message->other * parts + own;
    struct trace_event *event = sends || !packing ? NULL : trace_add(store->trace, "halo", own, packing);
    ranks_post(store->ranks, sends, store_rank_of(store, message->other),
               (2 * route->number + route->turn) * parts * parts + ends, message->handles[route->turn],
               event ? trace_end : NULL, event);
  }
}

static void send_from_part(struct store *store, int p) {
  struct halos *halos = store->halos;
  const struct route *route = halos->under_way;
  const struct part *part = &store->parts.at[p];
  halos->packets.count = 0;
  add_packets(store, &route->outgoing[p], p, true);
  hold_remote(store, &route->incoming[p]);
  engine_move(part->engine, halos->packets.at, halos->packets.count, true);
  const struct trace_event *packing = engine_flush(part->engine, store->rims ? "rim" : "work");
  post(store, &route->outgoing[p], part->number, true, packing);
  post(store, &route->incoming[p], part->number, false, packing);
}

void halos_send(struct store *store, const struct halo_need *needs, int count) {
  if (!count) return;
  halos_receive(store);
  if (!store->halos)
    store->halos = arena_copy(store->arena, &(struct halos){.known.arena = store->arena}, sizeof(struct halos));
  struct halos *halos = store->halos;
  halos->buffers.count = halos->depths.count = 0;
  for (int i = 0; i < count; i++) {
    APPEND(store->arena, halos->buffers, needs[i].buffer);
    APPEND(store->arena, halos->depths, needs[i].depth);
    needs[i].buffer->halo = needs[i].depth;
  }
  halos->under_way = find_route(store);
  store->ranks->committed = true;
  for (int p = 0; p < store->parts.count; p++) send_from_part(store, p);
  store->ranks->committed = false;
}

void halos_receive(struct store *store) {
  struct halos *halos = store->halos;
  if (!halos || !halos->under_way) return;
  for (int p = 0; p < store->parts.count; p++) {
    /* The interior is a task of its own, since it need not wait for the messages. */
    engine_flush(store->parts.at[p].engine, "interior");
    halos->packets.count = 0;
    add_packets(store, &halos->under_way->incoming[p], p, false);
    if (!store->rims) hold_remote(store, &halos->under_way->outgoing[p]);
    engine_move(store->parts.at[p].engine, halos->packets.at, halos->packets.count, false);
  }
  halos->under_way->turn = !halos->under_way->turn;
  halos->under_way = NULL;
}
