/* Leaks, and each allocation failing in turn: the library's own, and its arrays from StarPU. With WITH_MPI it runs on
 * two ranks, which take turns to fail. */
#include "expect.h"

#include <dirent.h>
#include <dlfcn.h>
#include <malloc.h>
#include <stdatomic.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

enum { POINTS = 128, FRAMES = 3 };

static const char HEAT[] =
    "grid = { points = 128; periodic = true; }; parameters = { k = 1; }; monitors = { size = \"rms(u)\"; };"
    "fields = { u = { initial = \"random()\"; rate = \"k*laplace(u)\"; }; }; time = { method = \"heun\"; dt = 0.1; };";

static atomic_int countdown; /* the allocation that takes it to 0 fails */
static atomic_int starving;  /* all of the library's own fail */
static atomic_long array_bytes;
static int rank, ranks = 1;

static int fails(void) { return countdown > 0 && !--countdown; }

void *__libc_calloc(size_t count, size_t size); /* NOLINT(bugprone-reserved-identifier) */

static int is_in_library(void *address) {
  static _Thread_local void *last; /* dladdr is slow */
  Dl_info caller;
  if (address != last && !(dladdr(address, &caller) && strstr(caller.dli_fname, "libstpipe"))) return 0;
  last = address;
  return 1;
}

/* The library allocates only with calloc. */
void *calloc(size_t count, size_t size) {
  int own = (countdown > 0 || starving) && is_in_library(__builtin_return_address(0));
  return own && (starving || fails()) ? NULL : __libc_calloc(count, size);
}

uintptr_t starpu_malloc_on_node_flags(unsigned node, size_t size, int flags) {
  if (fails()) return 0;
  array_bytes += (long)size;
  return ((uintptr_t(*)(unsigned, size_t, int))dlsym(RTLD_NEXT, __func__))(node, size, flags);
}

void starpu_free_on_node_flags(unsigned node, uintptr_t address, size_t size, int flags) {
  array_bytes -= (long)size;
  ((void (*)(unsigned, uintptr_t, size_t, int))dlsym(RTLD_NEXT, __func__))(node, address, size, flags);
}

/* A call that ran out of memory must say so, and work when it is made again. */
#define PERSIST(call)                                                                                                  \
  do {                                                                                                                 \
    stpipe_status status = call;                                                                                       \
    if (status) EXPECT(status == STPIPE_MACHINE_FAILED && strstr(stpipe_message(solver), "memory"));                   \
    if (status) DONE(solver, call);                                                                                    \
  } while (0)

struct trial {
  const char *backend, *blocks, *schedule, *overrides[2];
  enum { STEPS, FILES, BOUND, STARVES } use;
  int from_the_start; /* otherwise allocations fail only once the solver has started */
};

struct outcome {
  double u[POINTS], rate[POINTS], size, time;
  int64_t steps, rejected;
  char frames[FRAMES][POINTS * sizeof(double) + 256];
};

static stpipe_solver *load(const struct trial *trial) {
  int saved = atomic_exchange(&countdown, 0);
  stpipe_solver *solver = stpipe_create();
#ifdef WITH_MPI
  DONE(solver, stpipe_use_communicator(solver, MPI_Comm_c2f(MPI_COMM_WORLD)));
#endif
  countdown = saved;
  PERSIST(stpipe_set_option(solver, "backend", trial->backend));
  PERSIST(stpipe_set_option(solver, "blocks", trial->blocks));
  PERSIST(stpipe_set_option(solver, "schedule", trial->schedule));
  for (int i = 0; i < 2 && trial->overrides[i]; i++) PERSIST(stpipe_override(solver, trial->overrides[i]));
  PERSIST(stpipe_load_string(solver, HEAT));
  return solver;
}

static void step_own_state(stpipe_solver *solver, const struct trial *trial, stpipe_array *u) {
  PERSIST(stpipe_step(solver, 3));
  PERSIST(stpipe_set_parameter(solver, "k", 0.5));
  PERSIST(stpipe_read_field(solver, "u", u));
  PERSIST(stpipe_write_field(solver, "u", u));
  PERSIST(stpipe_step(solver, 2));
  starving = trial->use == STARVES && countdown;
  PERSIST(stpipe_advance_to(solver, 1));
  starving = 0;
}

static void step_bound_arrays(stpipe_solver *solver, stpipe_array *u, double *rate) {
  static double next[POINTS];
  stpipe_array other = *u;
  PERSIST(stpipe_read_field(solver, "u", u));
  PERSIST(stpipe_bind(solver, "u", STPIPE_STATE, u));
  other.data = next;
  PERSIST(stpipe_bind(solver, "u", STPIPE_NEXT, &other));
  other.data = rate;
  PERSIST(stpipe_bind(solver, "u", STPIPE_RATE, &other));
  PERSIST(stpipe_try_step(solver, 0, 0.1, NULL));
  PERSIST(stpipe_accept_step(solver));
  PERSIST(stpipe_queue_step(solver, 0.1, 0.1));
  PERSIST(stpipe_wait(solver));
  PERSIST(stpipe_evaluate_rates(solver, 0.2));
}

static void take_frames(struct outcome *outcome) {
  for (int frame = 0; frame < FRAMES && !rank; frame++) {
    char name[32];
    snprintf(name, sizeof name, "u_%06d.npy", frame);
    FILE *file = fopen(name, "rb");
    EXPECT(file && fread(outcome->frames[frame], 1, sizeof outcome->frames[frame], file) && !fclose(file));
    unlink(name);
  }
}

/* Returns the bytes of the arrays that the solver had at its end. */
static long run(const struct trial *trial, struct outcome *outcome) {
  long before = array_bytes;
  stpipe_array u = {.data = outcome->u};
  memset(outcome, 0, sizeof *outcome);
  int later = trial->from_the_start ? 0 : atomic_exchange(&countdown, 0);
  stpipe_solver *solver = load(trial);
  PERSIST(stpipe_start(solver));
  countdown += later;
  PERSIST(stpipe_describe_field(solver, "u", &u));
  if (trial->use == BOUND) step_bound_arrays(solver, &u, outcome->rate);
  else step_own_state(solver, trial, &u);
  PERSIST(stpipe_read_monitor(solver, "size", &outcome->size));
  if (trial->use != BOUND) PERSIST(stpipe_read_field(solver, "u", &u));
  outcome->time = stpipe_time(solver);
  outcome->steps = stpipe_steps(solver);
  outcome->rejected = stpipe_rejected_steps(solver);
  long most = array_bytes - before;
  stpipe_destroy(solver);
  EXPECT(array_bytes == before);
  if (trial->use == FILES) take_frames(outcome);
  return most;
}

/* Returns how many allocations were failed. */
static int fail_each(const struct trial *trial, int failing_rank) {
  static struct outcome expected, found;
  long bytes = run(trial, &expected);
  int failed = 0;
  for (int ended = 0; !ended; failed += !ended) {
    countdown = rank != failing_rank ? 0 : trial->use == STARVES ? 1 << 30 : failed + 1;
    long found_bytes = run(trial, &found);
    int same = !memcmp((char *)&found, (char *)&expected, sizeof found);
    if (!same || found_bytes > bytes)
      fprintf(stderr, "%s, use %d, allocation %d: %s\n", trial->backend, trial->use, failed + 1,
              same ? "more arrays" : "other results");
    ended = atomic_exchange(&countdown, 0) > 0;
#ifdef WITH_MPI
    MPI_Bcast(&ended, 1, MPI_INT, failing_rank, MPI_COMM_WORLD);
#endif
  }
  EXPECT(expected.size > 0);
  return failed;
}

static int entries(const char *path) {
  int count = 0;
  DIR *folder = opendir(path);
  while (folder && readdir(folder)) count++;
  if (folder) closedir(folder);
  return count;
}

static size_t bytes_in_use(void) { return mallinfo2().uordblks + mallinfo2().hblkhd; }

static const struct trial trials[] = {
    {"cpu", "1", "unfused", {"output={file=\"u.npy\";every=0.5;}"}, FILES, 0},
    {"cpu", "2", "unfused", {NULL}, STARVES, 0},
    {"cpu", "1", "unfused", {NULL}, BOUND, 0},
#ifndef WITH_MPI
    {"emulator", "2", "unfused", {"time.method=euler"}, STEPS, 0},
    {"emulator", "2", "unfused", {"time.method=euler"}, STARVES, 0},
    {"reference", "1", "auto", {"time.method=bs32", "time.rtol=1e-4"}, STEPS, 0},
#endif
};

static void look_for_leaks(void) {
  enum { ROUNDS = 200, LEAST_BLOCK = 32 };
  static struct outcome outcome;
  const struct trial plain = {"cpu", "1", "unfused", {NULL}, STEPS, 1};
  for (int round = 0; round < 20; round++) run(&plain, &outcome);
  size_t before = bytes_in_use();
  int files = entries("/proc/self/fd"), threads = entries("/proc/self/task");
  for (int round = 0; round < ROUNDS; round++) run(&plain, &outcome);
  EXPECT(fail_each(&plain, 0) > 20);
  EXPECT(bytes_in_use() < before + (size_t)ROUNDS * LEAST_BLOCK / 2);
  EXPECT(entries("/proc/self/fd") == files && entries("/proc/self/task") == threads);
}

int main(void) {
#ifdef WITH_MPI
  MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#endif
  stpipe_solver *neighbour = load(&trials[1]); /* keeps StarPU up, whose start would take most of the time */
  DONE(neighbour, stpipe_start(neighbour));
  if (ranks == 1) look_for_leaks();
  for (size_t i = 0; i < sizeof trials / sizeof *trials; i++)
    EXPECT(fail_each(&trials[i], i ? ranks - 1 : 0) > 2 || trials[i].use == STARVES);
  stpipe_destroy(neighbour);
#ifdef WITH_MPI
  MPI_Finalize();
#endif
  return failures > 0;
}
