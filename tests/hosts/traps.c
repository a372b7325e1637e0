/* A host that traps floating-point exceptions, rounds upward, flushes to zero and has signal handlers. None of that may
 * change, or change the results. With WITH_STARPU it starts StarPU itself, whose workers then trap too. */
#include "expect.h"

#include <fenv.h>
#include <signal.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif
#ifdef WITH_STARPU
#include <starpu.h>
#endif

enum { POINTS = 64 };

/* It divides by zero, overflows and has subnormal values. */
static const char WILD[] =
    "grid = { points = 64; periodic = true; }; parameters = { k = 0.3; };"
    "monitors = { size = \"rms(u)\"; none = \"max(sqrt(-1 - u*u))\"; };"
    "fields = { u = { initial = \"random()\"; rate = \"k*laplace(u) + min(1/(u - u), 0.1) + min(1e300*u*1e300, 0)\"; };"
    "           tiny = { initial = \"1e-310*random()\"; rate = \"-tiny/3\"; }; }; time = { dt = 0.1; };";

static long own_state;
static int callbacks;

static long state(void) {
  long bits = fegetexcept() | fetestexcept(FE_ALL_EXCEPT) << 8 | (long)fegetround() << 32;
#ifdef __x86_64__
  bits ^= (long)_mm_getcsr() << 16;
#endif
  return bits;
}

#define KEPT(call) (DONE(solver, call), EXPECT(state() == own_state))

static void listen(void *context, stpipe_note_kind kind, const char *text) {
  (void)context, (void)kind, (void)text;
  EXPECT(state() == own_state && ++callbacks);
}

static void release(void *data) { listen(data, STPIPE_DETAIL, ""); }

static void run(const char *backend, double results[3][POINTS]) {
  own_state = state();
  stpipe_solver *solver = stpipe_create();
  stpipe_listen(solver, listen, NULL);
  KEPT(stpipe_set_option(solver, "backend", backend));
  KEPT(!stpipe_load_string(solver, "parameters = { k = \"0/0\"; };"));
  KEPT(stpipe_load_string(solver, WILD));
  KEPT(stpipe_start(solver));
  KEPT(stpipe_set_parameter(solver, "k", 0.25));
  KEPT(stpipe_step(solver, 3));
  KEPT(stpipe_advance_to(solver, 1));
  KEPT(stpipe_read_monitor(solver, "size", results[2]));
  KEPT(stpipe_read_field(solver, "u", &(stpipe_array){.data = results[0], .shape = {POINTS}}));
  KEPT(stpipe_read_field(solver, "tiny", &(stpipe_array){.data = results[1], .shape = {POINTS}}));
  for (int i = 0; i < 2; i++)
    KEPT(stpipe_bind(solver, "u", STPIPE_RATE,
                     &(stpipe_array){.data = results[i], .shape = {POINTS}, .release = release}));
  stpipe_destroy(solver);
  EXPECT(state() == own_state);
}

static void on_signal(int number) { (void)number; }

static void expect_own_handlers(void) {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  for (int number = 1; number < 32; number++) {
    struct sigaction action;
    sigaction(number, NULL, &action);
    if (number == SIGKILL || number == SIGSTOP || number == SIGSEGV || number == SIGBUS) continue;
    EXPECT(action.sa_handler == (number == SIGHUP ? SIG_IGN : number == SIGTERM ? on_signal : SIG_DFL));
    EXPECT(!sigismember(&blocked, number));
  }
}

int main(int count, char **words) {
  static double expected[3][POINTS], found[3][POINTS];
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
  fesetround(FE_UPWARD);
#ifdef __x86_64__
  _mm_setcsr(_mm_getcsr() | 0x8040);
#endif
#ifdef WITH_STARPU
  struct starpu_conf conf;
  starpu_conf_init(&conf);
  conf.ncpus = 1;
  conf.ncuda = conf.nopencl = conf.catch_signals = 0;
  EXPECT(!starpu_init(&conf));
#endif
  for (int number = 1; number < 32; number++)
    if (number != SIGSEGV && number != SIGBUS)
      signal(number, number == SIGHUP ? SIG_IGN : number == SIGTERM ? on_signal : SIG_DFL);
  feclearexcept(FE_ALL_EXCEPT);
  run(words[count - 1], found);
  expect_own_handlers();
  fesetenv(FE_DFL_ENV);
  run("reference", expected);
  EXPECT(!memcmp((char *)found, (char *)expected, sizeof found) && expected[1][0] > 0 && callbacks >= 4);
#ifdef WITH_STARPU
  starpu_shutdown();
#endif
  return failures > 0;
}
