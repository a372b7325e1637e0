/* Takes only a plan: stpipe orders the tiles of a Heun step, and this program runs them. StarPU never starts. */
#include <stdio.h>
#include <stpipe.h>

enum { SIZE = 1 << 20, REACH = 100, STAGES = 3 };
enum { Y, RATE, TRIAL, ARRAYS };

static const stpipe_access ACCESSES[] = {{0, Y, .reach = REACH}, {0, RATE, .writes = 1},  {1, Y, .reach = 0},
                                         {1, RATE, .reach = 0},  {1, TRIAL, .writes = 1}, {2, TRIAL, .reach = REACH},
                                         {2, RATE, .reach = 0},  {2, Y, .reach = 0},      {2, Y, .writes = 1}};

static double rate(const double *y, int64_t i) {
  return (i >= REACH ? y[i - REACH] : 0) - 2 * y[i] + (i + REACH < SIZE ? y[i + REACH] : 0);
}

static void run_stage(double arrays[ARRAYS][SIZE], int stage, int64_t first, int64_t end) {
  for (int64_t i = first; i < end; i++) {
    if (stage == 0) arrays[RATE][i] = rate(arrays[Y], i);
    else if (stage == 1) arrays[TRIAL][i] = arrays[Y][i] + 0.1 * arrays[RATE][i];
    else arrays[Y][i] += 0.05 * (arrays[RATE][i] + rate(arrays[TRIAL], i));
  }
}

int main(void) {
  static double tiled[ARRAYS][SIZE], whole[ARRAYS][SIZE];
  for (int i = 0; i < SIZE; i++) tiled[Y][i] = whole[Y][i] = i % 37;
  stpipe_solver *solver = stpipe_create();
  const stpipe_piece *pieces = NULL;
  int64_t count = 0, wrong = 0;
  if (stpipe_plan_stages(solver, SIZE, sizeof(double), ACCESSES, sizeof ACCESSES / sizeof *ACCESSES, &pieces, &count))
    fprintf(stderr, "%s\n", stpipe_message(solver));
  for (int64_t p = 0; p < count; p++) run_stage(tiled, pieces[p].stage, pieces[p].first, pieces[p].end);
  for (int stage = 0; stage < STAGES; stage++) run_stage(whole, stage, 0, SIZE);
  for (int i = 0; i < SIZE; i++) wrong += tiled[Y][i] != whole[Y][i];
  printf("%lld pieces; %lld results differ from those of whole stages\n", (long long)count, (long long)wrong);
  stpipe_destroy(solver);
  return wrong || count <= STAGES;
}
