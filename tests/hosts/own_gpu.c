/* A solver takes the GPU that its host is on, and leaves the host there even if it is told to take another. */
#include "expect.h"

#ifdef WITH_CUDA
#include <cuda_runtime_api.h>

static const char LINE[] = "grid = { points = 64; }; fields = { u = { next = \"u + 1\"; }; }; time = { steps = 3; };";

static void run_beside_host(const char *devices) {
  int current = -1;
  stpipe_solver *solver = loaded("cuda", LINE);
  if (devices) DONE(solver, stpipe_set_option(solver, "devices", devices));
  DONE(solver, stpipe_start(solver));
  DONE(solver, stpipe_step(solver, 2));
  EXPECT(!cudaGetDevice(&current) && current == 5);
  stpipe_destroy(solver);
  EXPECT(!cudaGetDevice(&current) && current == 5);
}

int main(void) {
  EXPECT(!cudaSetDevice(5));
  run_beside_host(NULL);
  run_beside_host("3");
  return failures;
}
#endif
