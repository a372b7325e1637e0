/* A forked child has its parent's StarPU, drivers and MPI without their threads, and would wait for those for ever. */
#ifndef RUNTIME_STARPU_FORKS_H
#define RUNTIME_STARPU_FORKS_H

#include "runtime/starpu/backend.h"

/* These tell later children what this process has. */
void forks_note_backend(const struct backend *backend);
void forks_count_starpu_users(int change);

/* Refuses a back end that a fork has broken. Returns what to look for instead of NULL, which is the best one. */
const struct backend *forks_check_backend(struct arena *arena, const struct backend *backend);
void forks_check_mpi(struct error *error);

_Noreturn void fail_for_fork(struct error *error, const char *what);

#endif
