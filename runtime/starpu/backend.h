/* The back ends, and what this machine offers of them. */
#ifndef RUNTIME_STARPU_BACKEND_H
#define RUNTIME_STARPU_BACKEND_H

#include "codelets/module.h"

enum worker { WORKER_NONE, WORKER_CPU, WORKER_CUDA, WORKER_HIP, WORKER_OPENCL };

struct backend {
  const char *name;
  enum worker worker;
  const struct toolchain *toolchain; /* NULL for the interpreter */
};

struct device {
  const struct backend *backend;
  struct machine machine;
  int threads;                      /* CPU workers */
  int present;                      /* GPUs of this back end */
  int count, numbers[MOST_DEVICES]; /* those that this process uses; the machine describes the first */
};

enum { MOST_THREADS = 4096 };

int available_cores(void);
struct machine probe_cpu(struct arena *arena, int threads);

/* "auto" gives NULL. */
const struct backend *find_backend(struct arena *arena, const char *name);

/* A NULL back end is a GPU if there is one. `threads` may be 0. */
struct device find_device(struct arena *arena, const struct backend *backend, int threads);

/* Describes another of its GPUs. */
void move_to_gpu(struct arena *arena, struct device *device, int number);

/* A GPU that need not be here. A NULL back end is its maker's own. */
struct device target_device(struct arena *arena, const struct backend *backend, const char *target);

void describe_devices(struct text *text, bool json);

#endif
