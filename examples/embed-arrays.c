/* A program that keeps its own time loop, tableau and arrays: heat flow on a periodic square.
 *
 * usage: embed-arrays [SIDE [STEPS]]
 * With -DWITH_CUDA and -lcudart, the arrays come from cudaMalloc and the steps run on the GPU. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <stpipe.h>
#include <time.h>

#ifdef WITH_CUDA
#include <cuda_runtime_api.h>
static const char BACKEND[] = "cuda";
static const stpipe_memory MEMORY = STPIPE_DEVICE_MEMORY;

static void free_array(void *data) { cudaFree(data); }

static void *move_to_device(double *values, size_t bytes) {
  void *moved = NULL;
  if (cudaMalloc(&moved, bytes) || cudaMemcpy(moved, values, bytes, cudaMemcpyHostToDevice) || cudaDeviceSynchronize())
    exit(1);
  free(values);
  return moved;
}
#else
static const char BACKEND[] = "cpu";
static const stpipe_memory MEMORY = STPIPE_HOST_MEMORY;
#define free_array free
#define move_to_device(values, bytes) (values)
#endif

static const double KAPPA = 0.1;
static const char HEAT[] = "fields = { u = { rate = \"0.1 * laplace(u)\"; }; }; time = { dt = 1; };"
                           "monitors = { size = \"rms(u)\"; };";

/* Classical RK4, and a pair of orders 2 and 1. */
static const double RK4_A[4][4] = {{0}, {0.5}, {0, 0.5}, {0, 0, 1}}, RK4_B[] = {1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6};
static const double PAIR_A[2][2] = {{0}, {1}}, PAIR_B[] = {0.5, 0.5}, PAIR_EMBEDDED[] = {1, 0};

static void check(const stpipe_solver *solver, stpipe_status status) {
  if (!status) return;
  fprintf(stderr, "%s\n", stpipe_message(solver));
  exit(1);
}

/* A wave along x, 16 cells long. With `release`, the solver frees it. */
static stpipe_array new_wave(int64_t side) {
  double *values = malloc(side * side * sizeof *values);
  if (!values) exit(1);
  for (int64_t i = 0; i < side * side; i++) values[i] = i < 16 ? sin(acos(-1) * (double)i / 8) : values[i - 16];
  return (stpipe_array){.data = move_to_device(values, side * side * sizeof *values),
                        .shape = {side, side},
                        .memory = MEMORY,
                        .release = free_array};
}

static void start(stpipe_solver *solver, int64_t side) {
  check(solver, stpipe_set_option(solver, "backend", BACKEND));
  check(solver, stpipe_set_grid(solver, 2, (int64_t[]){side, side}, NULL, NULL, 3));
  check(solver, stpipe_load_string(solver, HEAT));
  stpipe_array state = new_wave(side), next = new_wave(side);
  check(solver, stpipe_bind(solver, "u", STPIPE_STATE, &state));
  check(solver, stpipe_bind(solver, "u", STPIPE_NEXT, &next));
  check(solver, stpipe_start(solver));
}

/* Returns whether the wave has decayed as it should, with nothing copied. */
static int finish(stpipe_solver *solver, double tolerance) {
  double size = 0, exact = sqrt(0.5) * exp(KAPPA * (2 * cos(acos(-1) / 8) - 2) * stpipe_time(solver));
  check(solver, stpipe_read_monitor(solver, "size", &size));
  int64_t copied = stpipe_copied_bytes(solver);
  printf("  at t = %g the size is %.6g, and theory says %.6g; %lld bytes were copied\n", stpipe_time(solver), size,
         exact, (long long)copied);
  stpipe_destroy(solver);
  return fabs(size / exact - 1) < tolerance && !copied;
}

static int run_under_error_control(void) {
  stpipe_solver *solver = stpipe_create();
  check(solver, stpipe_set_tableau(solver, 2, PAIR_A[0], PAIR_B, PAIR_EMBEDDED));
  check(solver, stpipe_override(solver, "time.rtol=1e-5"));
  start(solver, 64);
  int rejected = 0;
  for (double dt = 2, error = 0; stpipe_time(solver) < 10; dt *= fmin(0.9 / sqrt(error), 2)) {
    check(solver, stpipe_try_step(solver, stpipe_time(solver), dt, &error));
    if (error <= 1) check(solver, stpipe_accept_step(solver));
    else rejected++;
  }
  printf("under error control: %lld steps, and %d rejected\n", (long long)stpipe_steps(solver), rejected);
  return finish(solver, 1e-4) && rejected;
}

static double seconds(void) {
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int run_with_fixed_steps(int64_t side, int64_t steps) {
  stpipe_solver *solver = stpipe_create();
  check(solver, stpipe_set_tableau(solver, 4, RK4_A[0], RK4_B, NULL));
  start(solver, side);
  double began = seconds();
  for (int64_t step = 0; step < steps; step++) check(solver, stpipe_queue_step(solver, (double)step, 1));
  check(solver, stpipe_wait(solver));
  printf("with fixed steps: %.4g Gcell-steps/s\n", 1e-9 * (double)(side * side * steps) / (seconds() - began));
  return finish(solver, 1e-6);
}

int main(int count, char **words) {
  int64_t side = count > 1 ? strtol(words[1], NULL, 10) / 16 * 16 : 512,
          steps = count > 2 ? strtol(words[2], NULL, 10) : 100;
  return !(run_under_error_control() && run_with_fixed_steps(side, steps));
}
