/* One solver's tasks that have not ended. StarPU's own count would include those of other solvers and of the host. */
#ifndef RUNTIME_STARPU_FLIGHT_H
#define RUNTIME_STARPU_FLIGHT_H

#include "runtime/starpu/trace.h"

#include <pthread.h>
#include <stdatomic.h>

struct flight {
  struct trace *trace; /* or NULL */
  pthread_mutex_t lock;
  pthread_cond_t few_enough;
  atomic_int tasks;
  int awaited;
};

struct flight *flight_new(struct arena *arena, struct trace *trace);
void flight_count(struct flight *flight, int change);

/* If there are more than `most` tasks, waits until `left` remain. */
void flight_wait(struct flight *flight, int most, int left);
/* Stays awake for a while, or until all have ended. To be woken takes as long as a dozen small kernels. */
void flight_watch(const struct flight *flight);

#endif
