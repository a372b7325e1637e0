/* The calls that CUDA and HIP have alike. A build has at most one of the two; with neither, each of these fails. */
#ifndef CODELETS_TOOLCHAINS_GPU_RUNTIME_H
#define CODELETS_TOOLCHAINS_GPU_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>

/* The calling thread's GPU, or -1 if the process has not opened that one. Selecting a GPU opens it. */
int gpu_current(void);
bool gpu_select(int number);
/* Whether the process has opened any of CUDA's. */
bool gpu_is_in_use(void);

/* On the calling thread's GPU; NULL if there is no room. */
void *gpu_allocate(size_t bytes);
void gpu_free(void *memory);
/* Locks the host's memory in place, so that a GPU copies it at full speed. */
bool gpu_pin(void *memory, size_t bytes);
void gpu_unpin(void *memory);
/* Between any two memories. It returns when the bytes have landed. */
bool gpu_copy(void *to, const void *from, size_t bytes);

/* With a ticket, another process on this machine can write to an allocation. */
struct ticket {
  char bytes[64];
};
bool gpu_offer(void *memory, struct ticket *ticket);
/* NULL if the two GPUs cannot reach each other. */
void *gpu_accept(const struct ticket *ticket);
void gpu_give_up(void *accepted);

#endif
