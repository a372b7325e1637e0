/* The arrays of a run, in each of this process's parts. Slots of the state refer to them, so a step that copies a field
 * moves a pointer, and one that is rejected costs no copy. */
#ifndef RUNTIME_ARRAYS_STORE_H
#define RUNTIME_ARRAYS_STORE_H

#include "io/arrays/array.h"
#include "runtime/arrays/layout.h"
#include "runtime/starpu/engine.h"
#include "runtime/starpu/ranks.h"

struct buffer {
  void **memory; /* by part */
  int users;
  bool borrowed;   /* the memory is a host program's */
  struct box halo; /* as deep as it is up to date, or on its way */
};

struct store {
  struct arena *arena;
  struct ranks *ranks;
  const struct grid *domain;
  struct box whole;
  struct placement placement;
  int parts_per_rank;
  bool rims; /* the cells that other parts wait for are computed first */
  struct trace *trace;
  LIST(struct part) parts; /* this process's, which may be none */
  LIST(struct buffer *) buffers;
  struct buffer **slots;
  int slot_count;
  struct lookups *lookups; /* or NULL, until a kernel needs them */
  LIST(struct route *) routes;
  struct route *under_way; /* the exchange that has been sent and not received */
  struct gathering *gathering;
  st_word *tallies;
  int tally_count;
  struct flight *flight;
  char *window; /* of an array on a device */
  int64_t copied_bytes;
};

static inline int store_rank_of(const struct store *store, int part) { return part / store->parts_per_rank; }

/* These allocate until there are `count` arrays, or that many idle ones. All ranks call them, and all get the arrays or
 * none does. */
void store_reserve(struct store *store, int count);
void store_reserve_idle(struct store *store, int count);
/* Takes an idle array, of which there must be one. */
struct buffer *store_acquire(struct store *store);
void store_release(struct buffer *buffer);
/* Hands one use of a buffer, which may be NULL, to a slot. */
void store_assign(struct store *store, int slot, struct buffer *buffer);

/* A buffer with no memory yet, which is never handed out for other uses. */
struct buffer *store_borrow(struct store *store);
/* Gives a slot an array that nothing else uses, to be filled anew. All ranks call it. */
struct buffer *store_own_slot(struct store *store, int slot);
/* Trades a use of a buffer for one of a copy. */
struct buffer *store_duplicate(struct store *store, struct buffer *buffer);

/* Waits for the tasks that have been submitted, and drops the rest. It cannot fail. */
void store_abandon(struct store *store);
/* Waits while many tasks are queued. */
void store_throttle(const struct store *store);
/* Waits for all tasks, on all ranks. */
void store_wait(struct store *store);
/* Waits, and merges each of the last launch's tallies over the whole domain. */
const st_word *store_tallies(struct store *store, const struct kernel *kernel);

/* halos.c. One exchange is under way at a time, with one message from each part to each of its neighbours. */
struct halo_need {
  struct buffer *buffer;
  struct box depth;
};
/* Makes the messages for these needs, or finds them; NULL if there are no needs. All ranks call it, and only it can
 * fail. */
struct route *halos_prepare(struct store *store, const struct halo_need *needs, int count);
void halos_send(struct store *store, struct route *route, const struct halo_need *needs);
void halos_receive(struct store *store);

/* transfer.c */
void store_open_window(struct store *store);
/* Copies this process's points of a box. For the host's memory, all tasks must have ended. */
struct outside {
  void *memory;
  struct layout layout;
  bool on_device;
};
void store_transfer(struct store *store, struct buffer *buffer, const struct outside *outside, struct box box,
                    bool outward);
void part_transfer(struct store *store, int p, struct buffer *buffer, const struct outside *outside, struct box box,
                   bool outward);

/* gather.c. Only the first rank runs `work`, which may read from sources; the others supply their pieces meanwhile. */
void store_gather(struct store *store, void (*work)(void *), void *context);
struct array_source store_source(struct store *store, const struct variable *variable);

#endif
