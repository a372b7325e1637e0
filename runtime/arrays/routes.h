/* The messages that bring some arrays' halos up to date: who sends what to whom, and the handles that carry it. */
#ifndef RUNTIME_ARRAYS_ROUTES_H
#define RUNTIME_ARRAYS_ROUTES_H

#include "runtime/arrays/store.h"

enum { MOST_PIECES = 16 };

/* One end of a message. Its two sets of handles alternate, so that it can be packed before the last is unpacked. */
struct message {
  int other; /* the part at the far end */
  size_t bytes;
  int pieces;
  void *handles[2][MOST_PIECES];
  bool is_direct; /* it is packed straight into the receiver's inbox, and its handles are signals */
  char *inbox;
  LIST(struct copy) copies;
  int_list arrays; /* for each copy, which of the route's arrays */
};
typedef LIST(struct message) message_list;

struct route {
  const struct pool *pool;
  int number, parity; /* the latter says which handles carry the next exchange */
  int count;          /* of arrays */
  struct box *depths;
  const struct pool **pools;         /* by array */
  message_list *outgoing, *incoming; /* by part of this process */
  /* For the exchange at hand. */
  bool is_under_way;
  struct buffer **buffers;
  struct array *arrays;
  struct packet *packets;
};

static inline bool is_remote(const struct store *store, const struct message *message) {
  return store_rank_of(store, message->other) != store->ranks->rank;
}

/* Adds a route to the store, for arrays whose halos have these depths. All ranks call it. */
struct route *route_new(struct store *store, const struct halo_need *needs, int count);

#endif
