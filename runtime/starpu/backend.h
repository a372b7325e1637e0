/* The back ends, and what this machine offers of them. */
#ifndef RUNTIME_STARPU_BACKEND_H
#define RUNTIME_STARPU_BACKEND_H

#include "codelets/module.h"

enum worker { WORKER_NONE, WORKER_CPU, WORKER_CUDA, WORKER_HIP, WORKER_OPENCL };

struct backend {
  const char *name;
  enum worker worker;
  int most_devices;                  /* that this StarPU can drive */
  const struct toolchain *toolchain; /* NULL for the interpreter */
  const char *chooser;               /* the variable that hides and renumbers them */
};

static inline bool has_gpu_runtime(const struct backend *backend) {
  return backend->worker == WORKER_CUDA || backend->worker == WORKER_HIP;
}

/* Says that there are more GPUs than StarPU can drive, and what to do. */
const char *beyond_starpu(struct arena *arena, const struct backend *backend);

struct device {
  const struct backend *backend;
  struct machine machine;
  int threads;                      /* CPU workers */
  int present;                      /* GPUs of this back end */
  int count, numbers[MOST_DEVICES]; /* those that this process uses; the machine describes the first */
  int sharers;                      /* ranks that use that one too, with this one */
  const char *passed_over;          /* why `auto` did not take a GPU that is here, or NULL */
};

enum { MOST_THREADS = 4096 };

int available_cores(void);
struct machine probe_cpu(struct arena *arena, int threads);

/* "auto" gives NULL. */
const struct backend *find_backend(struct arena *arena, const char *name);

/* A NULL back end is a GPU if there is one. `threads` may be 0. */
struct device find_device(struct arena *arena, const struct backend *backend, int threads);

/* These describe another of its GPUs. The first returns why that cannot be used, or NULL. */
const char *probe_gpu(struct arena *arena, struct device *device, int number);
void move_to_gpu(struct arena *arena, struct device *device, int number);

/* A GPU that need not be here. A NULL back end is its maker's own. */
struct device target_device(struct arena *arena, const struct backend *backend, const char *target);

void describe_devices(struct text *text, bool json);

#endif
