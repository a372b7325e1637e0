/* The processes of an MPI run. All take the same steps, and what is here is called by all of them in the same order.
 *
 * Every exchange begins with a roll call. A rank that has failed answers it with its fault, wherever the others are, so
 * all fail together and with one message. With one rank, or without MPI, nothing here does anything. */
#ifndef RUNTIME_STARPU_RANKS_H
#define RUNTIME_STARPU_RANKS_H

#include "support/tally_result.h"
#include "support/text.h"

#include <stdint.h>

struct ranks {
  struct error *error;
  int rank, count;
  int local_rank, local_count; /* among those on this machine */
  bool failed_together;
  bool host_started_transfers; /* StarPU-MPI cannot be asked */
  struct communicators *communicators;
};

/* Why this build runs on one rank only, or NULL. */
const char *ranks_unavailable(void);

/* Whether StarPU-MPI hands CUDA's memory to MPI as it is. */
bool ranks_send_from_gpus(void);

/* Whether anyone has started MPI in this process. */
bool ranks_have_mpi(void);

/* Starts MPI if a launcher started this process with others. It ends with the arena. */
void ranks_start(struct ranks *ranks, struct arena *arena);
/* Uses a host program's communicator instead, given by its Fortran handle. */
void ranks_join(struct ranks *ranks, struct arena *arena, int communicator);
/* Starts StarPU-MPI, after StarPU, unless another solver or the host has. It is let go with the arena. */
void ranks_start_transfers(struct ranks *ranks, struct arena *arena);

/* As attempt(), but it fails on every rank if it fails on any. */
bool ranks_attempt(struct ranks *ranks, void (*work)(void *), void *context);
void ranks_call_roll(struct ranks *ranks);
/* A roll call that is repeated until all ranks have come to it, whatever others each has answered on the way. */
void ranks_meet(struct ranks *ranks);
/* Runs `work` with a new child of the arena, and a roll call after it. If any rank fails, all release the child. */
void ranks_prepare(struct ranks *ranks, struct arena *arena, void (*work)(struct arena *, void *), void *context);

/* Gives every rank the first one's bytes, or its string, which may be NULL. */
void ranks_share(struct ranks *ranks, void *data, size_t size);
const char *ranks_share_string(struct ranks *ranks, struct arena *arena, const char *string);
/* The first rank whose number is not the first one's, or 0. */
int ranks_find_unlike(struct ranks *ranks, uint64_t number);
double ranks_largest(struct ranks *ranks, double number);
void ranks_merge_tallies(struct ranks *ranks, st_word *tallies, int count);
/* Sets each bit that any rank has set. */
void ranks_merge_bits(struct ranks *ranks, st_word *words, int64_t count);
/* Fills `all` with `size` bytes from each rank of this machine. */
void ranks_gather_locally(struct ranks *ranks, const void *own, void *all, size_t size);

/* Sends to the rank half way round, and receives from the one opposite that. It has no roll call. */
void ranks_pass_on(struct ranks *ranks, const void *given, void *taken, size_t size);

/* These concern two ranks only, and have no roll call. */
void ranks_send(struct ranks *ranks, int to, const void *data, size_t size);
void ranks_receive(struct ranks *ranks, int from, void *data, size_t size);
/* The same for a StarPU handle, as soon as its tasks allow. `done` may be NULL. */
void ranks_post(struct ranks *ranks, bool sends, int other, int64_t tag, void *handle, void (*done)(void *),
                void *context);

#endif
