/* Leaks, and each of the library's own allocations failing in turn. */
#include "expect.h"

#include <dirent.h>
#include <dlfcn.h>
#include <malloc.h>
#include <stdatomic.h>

static const char HEAT[] =
    "grid = { points = 50; periodic = true; }; parameters = { k = 1; }; monitors = { size = \"rms(u)\"; };"
    "fields = { u = { initial = \"random()\"; rate = \"k*laplace(u)\"; }; }; time = { dt = 0.1; };";

static atomic_int countdown; /* the allocation that takes it to 0 fails */

void *__libc_calloc(size_t count, size_t size); /* NOLINT(bugprone-reserved-identifier) */

/* The library allocates only with calloc. */
void *calloc(size_t count, size_t size) {
  Dl_info caller;
  int own = countdown > 0 && dladdr(__builtin_return_address(0), &caller) && strstr(caller.dli_fname, "libstpipe");
  return own && !--countdown ? NULL : __libc_calloc(count, size);
}

/* A call that ran out of memory must say so, and work when it is made again. */
#define PERSIST(call)                                                                                                  \
  do {                                                                                                                 \
    stpipe_status status = call;                                                                                       \
    if (status) EXPECT(status == STPIPE_MACHINE_FAILED && strstr(stpipe_message(solver), "memory"));                   \
    if (status) DONE(solver, call);                                                                                    \
  } while (0)

static double one_round(void) {
  double size = 0;
  stpipe_solver *solver = stpipe_create();
  if (!solver) solver = stpipe_create();
  PERSIST(stpipe_set_option(solver, "backend", "cpu"));
  PERSIST(stpipe_load_string(solver, HEAT));
  PERSIST(stpipe_start(solver));
  PERSIST(stpipe_set_parameter(solver, "k", 0.5));
  PERSIST(stpipe_advance_to(solver, 0.5));
  PERSIST(stpipe_read_monitor(solver, "size", &size));
  stpipe_destroy(solver);
  return size;
}

static int entries(const char *path) {
  int count = 0;
  DIR *folder = opendir(path);
  while (folder && readdir(folder)) count++;
  if (folder) closedir(folder);
  return count;
}

static size_t bytes_in_use(void) { return mallinfo2().uordblks + mallinfo2().hblkhd; }

int main(void) {
  enum { ROUNDS = 1000, LEAST_BLOCK = 32 };
  stpipe_solver *neighbour = loaded("cpu", HEAT); /* keeps StarPU up, whose start would take most of the time */
  DONE(neighbour, stpipe_start(neighbour));
  double expected = one_round();
  for (int round = 0; round < 20; round++) one_round();
  size_t before = bytes_in_use();
  int files = entries("/proc/self/fd"), threads = entries("/proc/self/task"), failed = 0;
  for (int round = 0; round < ROUNDS; round++) EXPECT(one_round() == expected);
  for (; !countdown; failed++) {
    countdown = failed + 1;
    EXPECT(one_round() == expected);
  }
  EXPECT(failed > 20 && expected > 0);
  EXPECT(bytes_in_use() < before + (size_t)ROUNDS * LEAST_BLOCK / 2);
  EXPECT(entries("/proc/self/fd") == files && entries("/proc/self/task") == threads);
  stpipe_destroy(neighbour);
  return failures > 0;
}
