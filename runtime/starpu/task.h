/* What a task carries, and the codelet that runs it. */
#ifndef RUNTIME_STARPU_TASK_H
#define RUNTIME_STARPU_TASK_H

#include "codelets/module.h"
#include "runtime/starpu/flight.h"

#include <stdatomic.h>

/* What all tasks of an engine share. */
struct task_context {
  const struct toolchain *toolchain;
  int slot; /* of the device */
  struct flight *flight;
  char **scratch;              /* by StarPU's worker id */
  char *common;                /* for a tile that they share */
  const struct module *packer; /* or NULL */
  _Atomic(const char *) failure;
};

/* One piece of a task's work; the next follows it. A launch is followed by the pointers to its arrays, its st_launch
 * and its numbers, and anything else by one `struct copy` or more. */
struct record {
  enum { RECORD_LAUNCH, RECORD_COPY, RECORD_PACK, RECORD_UNPACK } kind;
  int handle; /* which of the task's is the packed side; -1 if the copies know their memory */
  size_t size;
  const struct kernel *kernel;
  st_word *workspace;
};

struct task_header {
  struct task_context *context;
  struct trace_event *event;
  size_t size; /* of the header and its records */
  atomic_bool in_flight;
};

/* For tasks that have more than one kernel, and those that have none. */
struct starpu_codelet *codelet_of_batches(void);
struct starpu_codelet *codelet_of_copies(void);
/* A task's callback. */
void end_task(void *header);

#endif
