/* For a StarPU that resets GPUs: an earlier calibration does not make it safe, since another node has its own. */
#include "expect.h"

#ifdef WITH_CUDA
#include <cuda_runtime_api.h>

static const char LINE[] = "grid = { points = 64; }; fields = { u = { next = \"u + 1\"; }; }; time = { steps = 3; };";

int main(void) {
  stpipe_solver *early = loaded("cpu", LINE), *late = loaded("cpu", LINE);
  DONE(early, stpipe_start(early));
  stpipe_destroy(early);
  EXPECT(!cudaSetDevice(5));
  EXPECT(stpipe_start(late) && strstr(stpipe_message(late), "may reset the GPUs"));
  stpipe_destroy(late);
  return failures;
}
#endif
