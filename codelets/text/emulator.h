/* Runs GPU kernels on one core, for tests. Each thread is a coroutine that runs until it must wait, and shared memory
 * starts as NaN, so a missing barrier gives wrong results. */
#include <stdlib.h>
#include <ucontext.h>

#define ST_KERNEL(threads, groups) static void
#define ST_CALL const
#define ST_UNROLL
#define ST_ROLLED
#define ST_SHARED(name, elements) real *const name = st_self->team->shared
#define ST_ALIGNED(bytes) __attribute__((aligned(bytes), may_alias))
#define ST_THREAD (st_self->thread)
#define ST_GROUP (st_self->group)

/* Spoils some quotients and roots, so that a kernel which ignores its doubt gives wrong results. */
#define st_divide st_divide
static inline double st_divide(double a, double b, int *doubt) {
  *doubt |= a < -b;
  return a < -b ? 0 : a / b;
}
#define st_root st_root
static inline double st_root(double a, int *doubt) {
  *doubt |= a > 2;
  return a > 2 ? 0 : sqrt(a);
}
#define st_dividef(a, b, doubt) (float)st_divide(a, b, doubt)
#define st_rootf(a, doubt) (float)st_root(a, doubt)

enum { ST_STACK_BYTES = 1 << 17 };

typedef struct {
  int arrived, passed;
} st_gate;

typedef struct {
  st_gate gate, warp_gates[32];
  unsigned long lanes[2][1024];
  int threads;
  void *shared;
} st_team;

typedef struct {
  ucontext_t context;
  st_team *team;
  int group, thread, shuffles, done;
} st_fiber;

static st_fiber *st_self;
static st_gate st_cluster_gate;
static int st_cluster_size;
static ucontext_t st_scheduler;
static void (*st_body)(void);
static void *const *st_arrays;
static unsigned long *st_tallies;
static const void *st_call;

static void st_yield(void) { swapcontext(&st_self->context, &st_scheduler); }

static void st_wait(st_gate *gate, int count) {
  const int passed = gate->passed;
  if (++gate->arrived == count) *gate = (st_gate){0, passed + 1};
  while (((volatile st_gate *)gate)->passed == passed) st_yield();
}

static void st_barrier(void) { st_wait(&st_self->team->gate, st_self->team->threads); }

static void st_exchange(void *value, size_t size, int lane) {
  unsigned long *lanes = st_self->team->lanes[st_self->shuffles++ % 2] + (size_t)ST_THREAD / ST_WARP * ST_WARP;
  memcpy(&lanes[ST_THREAD % ST_WARP], value, size);
  st_wait(&st_self->team->warp_gates[ST_THREAD / ST_WARP], ST_WARP);
  if (lane >= 0 && lane < ST_WARP) memcpy(value, &lanes[lane], size);
}

#define st_from_lane(value, lane)                                                                                      \
  ({                                                                                                                   \
    __typeof__((value) + 0) moved = (value);                                                                           \
    st_exchange(&moved, sizeof moved, lane);                                                                           \
    moved;                                                                                                             \
  })
#define st_shuffle(value, lanes) st_from_lane(value, ST_THREAD % ST_WARP + (lanes))
#define st_shuffle_xor(value, mask) st_from_lane(value, ST_THREAD % ST_WARP ^ (mask))
#define st_warp_number() (ST_THREAD / ST_WARP)
#define st_atomic_add(word, value) (*(word) += (value))
#define st_atomic_max(word, value) (*(word) = *(word) > (value) ? *(word) : (value))
#define st_atomic_or(word, value) (*(word) |= (value))

ST_FUNCTION void st_arrive_and_wait(volatile unsigned long *arrivals, unsigned long goal) {
  for (++*arrivals; *arrivals < goal;) st_yield();
}

#define st_cluster_barrier() st_wait(&st_cluster_gate, st_cluster_size * st_self->team->threads)
#define st_cluster_barrier_for_arrays st_cluster_barrier
#define st_cluster_memory(shared, member) (st_self->team[(int)(member)-ST_GROUP % st_cluster_size].shared)

static void st_start(void) {
  st_body();
  st_self->done = 1;
}

static void st_run_fibers(st_fiber *fibers, char *stacks, int count) {
  for (int i = 0; i < count; i++) {
    getcontext(&fibers[i].context);
    fibers[i].context.uc_stack = (stack_t){.ss_sp = stacks + (size_t)i * ST_STACK_BYTES, .ss_size = ST_STACK_BYTES};
    fibers[i].context.uc_link = &st_scheduler;
    makecontext(&fibers[i].context, st_start, 0);
  }
  for (int running = count; running;)
    for (st_self = fibers; st_self < fibers + count; st_self++) {
      if (st_self->done) continue;
      swapcontext(&st_scheduler, &st_self->context);
      running -= st_self->done;
    }
}

/* Workgroups run `together` at a time. Returns 0, or 1 if memory ran out. */
static int st_emulate(int groups, int together, int threads, size_t shared_bytes) {
  st_team *teams = calloc(together, sizeof *teams);
  st_fiber *fibers = calloc((size_t)together * threads, sizeof *fibers);
  char *stacks = malloc((size_t)together * threads * ST_STACK_BYTES), *shared = malloc(together * shared_bytes + 1);
  const int failed = !teams || !fibers || !stacks || !shared;
  st_cluster_size = together;
  for (int first = 0; first < groups && !failed; first += together) {
    memset(shared, 0xff, together * shared_bytes);
    for (int g = 0; g < together; g++) teams[g] = (st_team){.threads = threads, .shared = shared + g * shared_bytes};
    for (int i = 0; i < together * threads; i++)
      fibers[i] = (st_fiber){.team = &teams[i / threads], .group = first + i / threads, .thread = i % threads};
    st_run_fibers(fibers, stacks, together * threads);
  }
  free(teams);
  free(fibers);
  free(stacks);
  free(shared);
  return failed;
}

/* Gives a GPU kernel the signature of a CPU one. */
#define ST_LAUNCHER(name, threads, shared_bytes, together, ...)                                                        \
  static void name##_thread(void) { name##_device(__VA_ARGS__); }                                                      \
  int name(void *const *arrays, unsigned long *tallies, const st_launch *call, char *scratch) {                        \
    st_body = name##_thread;                                                                                           \
    st_arrays = arrays;                                                                                                \
    st_tallies = tallies;                                                                                              \
    st_call = call;                                                                                                    \
    return st_emulate(call->groups, together, threads, shared_bytes);                                                  \
  }
