/* Cores that share a tile. Each claims the next piece of work, and waits only for pieces that others have claimed
 * already, so the work ends however few of them are running. */
#include <sched.h>

typedef struct {
  _Alignas(64) long claimed;
  _Alignas(64) long finished;
  _Alignas(64) int departed;
} st_progress;

ST_FUNCTION long st_claim(st_progress *progress) { return __atomic_fetch_add(&progress->claimed, 1, __ATOMIC_RELAXED); }
ST_FUNCTION void st_finish(st_progress *progress) {
  st_finish_streaming();
  __atomic_fetch_add(&progress->finished, 1, __ATOMIC_RELEASE);
}

ST_FUNCTION void st_await(st_progress *progress, long pieces) {
  for (int tries = 0; __atomic_load_n(&progress->finished, __ATOMIC_ACQUIRE) < pieces; tries += tries < 2000)
    if (tries == 2000) sched_yield();
}

/* The last to leave clears the counters for the next launch. */
ST_FUNCTION void st_depart(st_progress *progress, int tasks) {
  if (__atomic_add_fetch(&progress->departed, 1, __ATOMIC_ACQ_REL) == tasks) *progress = (st_progress){0};
}

/* Where a share of the points lo to hi starts. Shares meet at multiples of `step`. */
ST_FUNCTION idx st_share(idx lo, idx hi, int share, int shares, int step) {
  return share == shares ? hi + 1 : st_most((idx)(lo + (long)(hi - lo + 1) * share / shares) & -step, lo);
}
