#include "runtime/starpu/forks.h"

#include "runtime/starpu/ranks.h"

#include <pthread.h>
#include <starpu.h>
#include <stdatomic.h>

static struct {
  atomic_int starpu_users; /* also while they start or stop it */
  atomic_bool drivers, gpu;
} own;

static struct { bool starpu, drivers, gpu, mpi; } inherited;

static void enter_child(void) {
  inherited.starpu = own.starpu_users || starpu_is_initialized();
  inherited.drivers = own.drivers;
  inherited.gpu = own.gpu;
  inherited.mpi = ranks_have_mpi();
}

/* A host may start StarPU and fork before its first call to us. */
__attribute__((constructor)) static void watch_for_forks(void) { pthread_atfork(NULL, NULL, enter_child); }

/* StarPU loads the drivers whatever workers it starts. */
void forks_note_backend(const struct backend *backend) {
  if (backend->worker != WORKER_NONE) own.drivers = true;
  if (backend->worker >= WORKER_CUDA) own.gpu = true;
}

void forks_count_starpu_users(int change) { own.starpu_users += change; }

void fail_for_fork(struct error *error, const char *what) {
  fail(error, FAULT_MACHINE,
       "this process was forked after %s, and a fork does not copy threads; fork before that, or exec a new program",
       what);
}

const struct backend *forks_check_backend(struct arena *arena, const struct backend *backend) {
  if (backend && backend->worker == WORKER_NONE) return backend;
  if (inherited.starpu) fail_for_fork(arena->error, "StarPU had started");
  if (!inherited.drivers) return backend;
  if (backend ? backend->worker >= WORKER_CUDA : inherited.gpu)
    fail_for_fork(arena->error, "the GPU drivers were loaded");
  return backend ? backend : find_backend(arena, "cpu");
}

void forks_check_mpi(struct error *error) {
  if (inherited.mpi) fail_for_fork(error, "MPI had started");
}
