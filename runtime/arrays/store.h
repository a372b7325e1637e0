/* The arrays of a run, on all its grids. Slots of the state refer to them, so a step that copies a field moves a
 * pointer, and one that is rejected costs no copy. */
#ifndef RUNTIME_ARRAYS_STORE_H
#define RUNTIME_ARRAYS_STORE_H

#include "io/arrays/array.h"
#include "runtime/arrays/layout.h"
#include "runtime/arrays/pool.h"
#include "runtime/starpu/links.h"

/* See traces.h. */
struct traces {
  struct lookup memory;
  struct arena *arena;
  int64_t claimed;
};

struct store {
  struct arena *arena;
  struct ranks *ranks;
  const struct graph *graph;
  const struct grid *domain; /* the main grid, which has the fields */
  /* These three are by grid. Lookups are NULL until a kernel needs them. */
  struct placement *placements;
  struct pool *pools;
  struct lookups **lookups;
  struct pool *packed_pools; /* by packing, from number 1 on */
  struct layout adopted;     /* for the main grid: a host program's, if it has any elements */
  int parts_per_rank;
  bool for_cpu, rims; /* the latter: cells that other parts wait for are computed first */
  LIST(struct engine *) engines;
  struct trace *trace;
  struct buffer **slots;
  int slot_count;
  LIST(struct route *) routes;
  struct links links;
  struct arena *inboxes; /* of other ranks, which must be given up before those free them */
  struct gathering *gathering;
  st_word *tallies;
  int tally_count;
  struct flight *flight;
  char *window; /* of an array on a device */
  int64_t copied_bytes;
  struct traces traces;
  const struct time_series *series;
  int series_count;
  struct records **records; /* these two are by series, and NULL until it is read */
  struct amounts **amounts;
  struct arena *scratch; /* for reading them */
};

static inline int store_rank_of(const struct store *store, int part) { return part / store->parts_per_rank; }
static inline struct pool *store_pool(const struct store *store, const struct placement *placement) {
  return &store->pools[placement - store->placements];
}

static inline struct pool *packing_pool(const struct store *store, int packing) {
  return packing ? &store->packed_pools[packing - 1] : store->pools;
}
static inline struct pool *node_pool(const struct store *store, int id) {
  const struct node *node = node_at(store->graph, id);
  return node->packing ? packing_pool(store, node->packing) : &store->pools[node->grid];
}
static inline struct pool *slot_pool(const struct store *store, int slot) {
  return packing_pool(store, slot_packing(store->graph, slot));
}

/* store_open.c. A store begins with each grid in one part, and with no halo. */
struct store store_new(struct arena *arena, struct ranks *ranks, const struct pipeline *pipeline);
/* Until it is open, its arrays can still grow to hold the halos of more plans. */
void store_allow_for(struct store *store, const struct plan *plan);
bool store_has_room_for(const struct store *store, const struct plan *plan);
/* A plan's kernels, for these arrays. */
struct module *store_generate(struct store *store, struct arena *arena, const struct toolchain *toolchain,
                              const struct machine *machine, const struct plan *plan);
/* Gives this process its parts, on `workers`, which has an entry for each of the device's GPUs. */
void store_open(struct store *store, const struct device *device, const struct workers *workers, int blocks);

/* store.c. Hands one use of a buffer, which may be NULL, to a slot. */
void store_assign(struct store *store, int slot, struct buffer *buffer);
/* Gives a slot an array that nothing else uses, to be filled anew. All ranks call it. */
struct buffer *store_own_slot(struct store *store, int slot);
/* Trades a use of a borrowed buffer for one of a copy. */
struct buffer *store_duplicate(struct store *store, struct buffer *buffer);
double store_bytes(const struct store *store);

/* Waits for the tasks that have been submitted, and drops the rest. It cannot fail. */
void store_abandon(struct store *store);
/* Waits while many tasks are queued. */
void store_throttle(const struct store *store);
/* Waits for all tasks, on all ranks. */
void store_wait(struct store *store);
/* Waits for the last launch, but for no halo, and merges each of its tallies over the whole domain. */
const st_word *store_tallies(struct store *store, const struct kernel *kernel);

/* halos.c. An exchange has one message from each part to each of its neighbours. Several may be under way. */
struct halo_need {
  struct buffer *buffer;
  struct box depth;
};
/* Makes the messages for these needs, all on one grid, or finds them; NULL if there are none. All ranks call it, and
 * only it can fail. */
struct route *halos_prepare(struct store *store, const struct halo_need *needs, int count);
void halos_send(struct store *store, struct route *route, const struct halo_need *needs);
/* Queues the unpacking of the exchange that a buffer awaits, if there is one; or that of all. */
void halos_receive(struct store *store, struct buffer *buffer);
void halos_receive_all(struct store *store);

/* transfer.c */
/* Copies this process's points of a box. For the host's memory, all tasks must have ended. Along an axis that the array
 * lacks, the index is 0; slabs go to and from the host's memory only. */
struct outside {
  void *memory;
  struct layout layout;
  bool on_device;
};
void store_transfer(struct store *store, struct buffer *buffer, const struct outside *outside, struct box box,
                    bool outward);
void part_transfer(struct store *store, int p, struct buffer *buffer, const struct outside *outside, struct box box,
                   bool outward);

/* file_order.c. The points of a box that this process must read, and their numbers' way into an array. That spoils
 * them, and all tasks must have ended. A mesh is filled all at once. */
struct box points_to_fill(const struct pool *pool, struct box box);
void store_fill(struct store *store, struct arena *scratch, struct buffer *buffer, double *values, struct box box);
/* A stored array in the shape (levels, cells), with the cells in the file's order. */
struct array_source mesh_source(struct arena *arena, const struct mesh *mesh, struct array_source stored);

/* folding.c. Fills `result` with an OP_FOLD of the terms in `box`. All ranks call it. */
void store_fold(struct store *store, struct arena *scratch, int fold, struct box box, struct buffer *terms,
                struct buffer *result);

/* gather.c. Only the first rank runs `work`, which may read from sources; the others supply their pieces meanwhile. */
void store_gather(struct store *store, void (*work)(void *), void *context);
struct array_source store_source(struct store *store, const struct variable *variable);

#endif
