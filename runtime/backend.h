/* The back ends, and what this machine offers of them. */
#ifndef RUNTIME_BACKEND_H
#define RUNTIME_BACKEND_H

#include "codelets/module.h"

enum worker { WORKER_NONE, WORKER_CPU, WORKER_CUDA };

struct backend {
  const char *name;
  enum worker worker;
  const struct toolchain *toolchain; /* NULL for the interpreter */
  /* Describes the machine, or says why the back end is missing. */
  const char *(*probe)(struct arena *arena, int threads, struct machine *machine);
};

struct device {
  const struct backend *backend;
  struct machine machine;
  int threads; /* CPU workers */
};

enum { MOST_THREADS = 4096 };

int available_cores(void);

/* "auto" gives NULL. */
const struct backend *find_backend(struct arena *arena, const char *name);

/* A NULL back end is a GPU if there is one. `threads` may be 0. */
struct device find_device(struct arena *arena, const struct backend *backend, int threads);

/* A GPU that need not be here. */
struct device target_device(struct arena *arena, const char *target);

void describe_devices(struct text *text, bool json);

#endif
